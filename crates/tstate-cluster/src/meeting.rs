//! Opens one authenticated connection to every other process. Each calls the ranks below it, and is called by those above.
//!
//! Every handshake has its own thread, so a stranger who connects and says nothing holds up no one.

use std::collections::BTreeMap;
use std::io;
use std::net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use tstate::{Cancel, Error, Stop};

use crate::failure::{bad_input, machine_failure};
use crate::handshake::{Claim, Met, Role, shake};
use crate::member::Member;

const POLL: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// With this many more open handshakes than there are peers, the oldest is dropped.
const MAX_STRANGERS: usize = 64;

enum News {
    /// The handshake on the accepted connection of this number is over.
    Answered(u64, io::Result<Met>),
    /// An attempt to reach this rank is over.
    Called(usize, io::Result<(Met, TcpStream)>),
}

/// What the thread of a handshake needs.
#[derive(Clone)]
struct Envoy {
    claim: Claim,
    secret: Vec<u8>,
    timeout: Duration,
    news: Sender<News>,
}

/// Accepted connections that have yet to prove anything, oldest first.
#[derive(Default)]
struct Lobby {
    waiting: BTreeMap<u64, TcpStream>,
    arrivals: u64,
}

/// Hands each peer's rank and socket to `joined`, as soon as it has proved itself.
pub fn meet(
    member: &Member,
    cancel: &Cancel,
    mut joined: impl FnMut(usize, TcpStream) -> Result<(), Error>,
) -> Result<(), Error> {
    let Member { hosts, rank, timeout, .. } = member;
    let listener =
        TcpListener::bind(&hosts[*rank]).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
    let listener =
        listener.map_err(|cause| machine_failure(format!("{} cannot listen: {cause}", member.name(*rank))))?;
    let (news, inbox) = channel();
    let claim = Claim { version: env!("CARGO_PKG_VERSION").into(), rank: *rank, processes: hosts.len() };
    let envoy = Envoy { claim, secret: member.secret.clone(), timeout: *timeout, news };
    for (peer, host) in hosts.iter().cloned().enumerate().take(*rank) {
        let envoy = envoy.clone();
        thread::Builder::new().spawn(move || envoy.call(peer, &host)).map_err(|cause| member.cannot_start(&cause))?;
    }

    // For each rank that is awaited, what is known of why.
    let mut missing: BTreeMap<_, _> = (0..hosts.len()).filter(|peer| peer != rank).map(|peer| (peer, None)).collect();
    let mut lobby = Lobby::default();
    let deadline = Instant::now() + *timeout;
    while !missing.is_empty() {
        if cancel.is_cancelled() {
            return Err(Stop::Cancelled.into());
        } else if Instant::now() >= deadline {
            return Err(absence(member, &missing));
        }
        member.roll_call.iter().try_for_each(|roll_call| roll_call())?;
        // A connection that cannot be taken in is simply dropped: if it was a peer's, the peer calls again.
        let admitted = listener.accept().and_then(|(socket, _)| lobby.admit(socket, &envoy)).is_ok();
        let Ok(news) = inbox.recv_timeout(if admitted { Duration::ZERO } else { POLL }) else { continue };
        let (theirs, socket, called) = match news {
            News::Answered(number, met) => match (met, lobby.waiting.remove(&number)) {
                (Ok(Met::Peer(theirs)), Some(socket)) => (theirs, socket, None),
                (Ok(Met::WrongSecret(peer)), _) => {
                    missing.entry(peer).and_modify(|why| *why = Some("a caller in its name had another secret".into()));
                    continue;
                }
                _ => continue,
            },
            News::Called(peer, Ok((Met::Peer(theirs), socket))) => (theirs, socket, Some(peer)),
            News::Called(peer, Ok((Met::WrongSecret(_), _))) => {
                return Err(machine_failure(format!("{} has another secret than rank {rank}", member.name(peer))));
            }
            News::Called(peer, Err(cause)) => {
                missing.insert(peer, Some(cause.to_string()));
                continue;
            }
        };
        compare(&envoy.claim, &theirs, called)?;
        if missing.remove(&theirs.rank).is_none() {
            let twice = format!("rank {} joined twice: it was restarted, or two processes have that rank", theirs.rank);
            return Err(bad_input(twice));
        }
        joined(theirs.rank, socket)?;
    }
    Ok(())
}

fn compare(mine: &Claim, theirs: &Claim, called: Option<usize>) -> Result<(), Error> {
    let me = mine.rank;
    let peer = theirs.rank;
    Err(bad_input(if mine.version != theirs.version {
        format!("rank {peer} runs tstate {}, but rank {me} runs {}", theirs.version, mine.version)
    } else if mine.processes != theirs.processes {
        format!("rank {peer} lists {} hosts, but rank {me} lists {}", theirs.processes, mine.processes)
    } else if called.map_or(peer <= me, |called| peer != called) {
        format!("rank {peer} and rank {me} do not list the same hosts in the same order")
    } else {
        return Ok(());
    }))
}

fn absence(member: &Member, missing: &BTreeMap<usize, Option<String>>) -> Error {
    const MOST_NAMED: usize = 8;
    let explain = |(&peer, why): (&usize, &Option<String>)| {
        let why = why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        format!("{} did not join within {:?}{why}", member.name(peer), member.timeout)
    };
    let others = (missing.len() > MOST_NAMED).then(|| format!("nor did {} more", missing.len() - MOST_NAMED));
    machine_failure(missing.iter().take(MOST_NAMED).map(explain).chain(others).collect::<Vec<_>>().join("; "))
}

impl Envoy {
    /// Tries until there is an answer, or nobody waits for one any more.
    fn call(&self, peer: usize, host: &str) {
        let mut pause = POLL;
        loop {
            let met = self.connect(host).and_then(|socket| Ok((self.shake(&socket, Role::Caller)?, socket)));
            let is_answer = met.is_ok();
            if self.news.send(News::Called(peer, met)).is_err() || is_answer {
                return;
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    fn connect(&self, host: &str) -> io::Result<TcpStream> {
        let mut result = Err(io::Error::other("the name has no address"));
        for address in host.to_socket_addrs()? {
            result = result.or_else(|_| TcpStream::connect_timeout(&address, self.timeout / 4));
        }
        result
    }

    fn shake(&self, socket: &TcpStream, role: Role) -> io::Result<Met> {
        // Some systems pass the listener's mode on to the sockets that it accepts.
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(self.timeout))?;
        shake(socket, role, &self.claim, &self.secret)
    }
}

impl Lobby {
    fn admit(&mut self, socket: TcpStream, envoy: &Envoy) -> io::Result<()> {
        if self.waiting.len() >= envoy.claim.processes + MAX_STRANGERS
            && let Some((_, oldest)) = self.waiting.pop_first()
        {
            _ = oldest.shutdown(Shutdown::Both);
        }
        let number = self.arrivals;
        let envoy = envoy.clone();
        let copy = socket.try_clone()?;
        thread::Builder::new()
            .spawn(move || _ = envoy.news.send(News::Answered(number, envoy.shake(&copy, Role::Listener))))?;
        self.waiting.insert(number, socket);
        self.arrivals += 1;
        Ok(())
    }
}

impl Drop for Lobby {
    fn drop(&mut self) {
        self.waiting.values().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }
}
