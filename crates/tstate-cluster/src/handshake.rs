//! Two processes prove to each other that they know the secret, without sending it.
//!
//! Each sends a greeting with a fresh nonce, then a MAC of its role and both greetings. The nonces rule out replay, and
//! the role rules out reflection. The caller proves itself first, so a stranger who connects gets no MAC to guess at.

use std::io::{self, Read, Write};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const MAGIC: [u8; 8] = *b"tstate\0\x01";
const VERSION_BYTES: usize = 32;
const GREETING_BYTES: usize = MAGIC.len() + VERSION_BYTES + 4 + 4 + 32;

/// Stands in for the MAC that a caller with another secret does not get.
const REFUSAL: [u8; 32] = [0; 32];

#[derive(Clone, Copy)]
pub enum Role {
    Caller,
    Listener,
}

/// What a process says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub version: String,
    pub rank: usize,
    pub processes: usize,
}

#[derive(Debug, PartialEq)]
pub enum Met {
    Peer(Claim),
    /// It speaks the protocol, and says that it has this rank.
    WrongSecret(usize),
}

pub fn nonce() -> io::Result<[u8; 32]> {
    let mut nonce = [0; 32];
    getrandom::fill(&mut nonce).map_err(|cause| io::Error::other(format!("cannot get random bytes: {cause}")))?;
    Ok(nonce)
}

pub fn shake(mut stream: impl Read + Write, role: Role, mine: &Claim, secret: &[u8]) -> io::Result<Met> {
    let greeting = mine.greeting()?;
    stream.write_all(&greeting)?;
    let answer: [u8; GREETING_BYTES] = receive(&mut stream)?;
    let theirs = Claim::from_greeting(&answer).ok_or_else(|| io::Error::other("what answers there is not tstate"))?;
    let transcript = match role {
        Role::Caller => [&greeting[..], &answer].concat(),
        Role::Listener => [&answer, &greeting[..]].concat(),
    };
    let keyed = Hmac::<Sha256>::new_from_slice(secret).expect("HMAC takes a key of any length");
    let mac = |role: Role| keyed.clone().chain_update([role as u8]).chain_update(&transcript);
    let proof: [u8; 32] = mac(role).finalize().into_bytes().into();
    let proved = match role {
        Role::Caller => {
            stream.write_all(&proof)?;
            mac(Role::Listener).verify_slice(&receive::<32>(&mut stream)?).is_ok()
        }
        Role::Listener => {
            let proved = mac(Role::Caller).verify_slice(&receive::<32>(&mut stream)?).is_ok();
            stream.write_all(if proved { &proof } else { &REFUSAL })?;
            proved
        }
    };
    Ok(if proved { Met::Peer(theirs) } else { Met::WrongSecret(theirs.rank) })
}

pub fn receive<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

impl Claim {
    fn greeting(&self) -> io::Result<Vec<u8>> {
        let version = format!("{:VERSION_BYTES$.VERSION_BYTES$}", self.version);
        let [rank, processes] = [self.rank, self.processes].map(|number| (number as u32).to_le_bytes());
        Ok([&MAGIC[..], version.as_bytes(), &rank, &processes, &nonce()?].concat())
    }

    fn from_greeting(greeting: &[u8]) -> Option<Self> {
        let (version, numbers) = greeting.strip_prefix(&MAGIC)?.split_at(VERSION_BYTES);
        let [rank, processes] = [0, 1].map(|index| u32::from_le_bytes(numbers.as_chunks().0[index]) as usize);
        Some(Self { version: String::from_utf8_lossy(version).trim_end().into(), rank, processes })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::net::UnixStream;

    use super::*;

    fn claim(rank: usize) -> Claim {
        Claim { version: "1.2.3".into(), rank, processes: 2 }
    }

    /// What a process in `role` makes of the other end.
    fn facing(role: Role, other: impl FnOnce(UnixStream) + Send) -> Met {
        let (near, far) = UnixStream::pair().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| other(far));
            shake(near, role, &claim(0), b"secret").unwrap()
        })
    }

    #[test]
    fn only_the_same_secret_passes() {
        let caller = |secret: &'static [u8], met| {
            move |far| assert_eq!(shake(far, Role::Caller, &claim(1), secret).unwrap(), met)
        };
        assert_eq!(facing(Role::Listener, caller(b"secret", Met::Peer(claim(0)))), Met::Peer(claim(1)));
        assert_eq!(facing(Role::Listener, caller(b"Secret", Met::WrongSecret(0))), Met::WrongSecret(1));
    }

    #[test]
    fn an_echo_is_no_proof() {
        let echo = |far: UnixStream| _ = io::copy(&mut &far, &mut &far);
        assert_eq!(facing(Role::Caller, echo), Met::WrongSecret(0));
    }

    #[test]
    fn a_proof_serves_only_once() {
        let mut said = Vec::new();
        let relayed = facing(Role::Listener, |far| {
            let (caller, relay) = UnixStream::pair().unwrap();
            std::thread::scope(|scope| {
                scope.spawn(|| shake(caller, Role::Caller, &claim(1), b"secret"));
                scope.spawn(|| io::copy(&mut &far, &mut &relay));
                for length in [GREETING_BYTES, 32] {
                    let start = said.len();
                    (&relay).take(length as u64).read_to_end(&mut said).unwrap();
                    (&far).write_all(&said[start..]).unwrap();
                }
            });
        });
        assert_eq!(relayed, Met::Peer(claim(1)));
        let repeat = |mut far: UnixStream| {
            far.write_all(&said).unwrap();
            _ = far.read_to_end(&mut Vec::new());
        };
        assert_eq!(facing(Role::Listener, repeat), Met::WrongSecret(1));
    }
}
