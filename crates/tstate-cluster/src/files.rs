//! The hosts and the secret, as people write and save them.

use std::fs::File;
use std::io::Read;
use std::net::SocketAddr;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use tstate::Error;

use crate::failure::bad_input;

/// Every process keeps a socket and three threads for each of the others.
const MAX_HOSTS: usize = 1024;
const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn read_hosts(path: &Path) -> Result<Vec<String>, Error> {
    let bytes = read("hosts", path)?;
    let text = UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()).zip(1..);
    let hosts = lines.filter(|(host, _)| !host.is_empty()).map(|(host, line)| (format!("line {line}"), host.into()));
    checked_hosts(&path.display().to_string(), hosts)
}

pub fn read_secret(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = read("secret", path)?;
    // A secret may be raw bytes, which decoding would weaken, so only a file that says it is text is decoded.
    let text = Encoding::for_bom(&bytes).map(|_| UTF_8.decode(&bytes).0);
    let lines = text.as_ref().map_or(&bytes[..], |text| text.as_bytes()).split(|byte| b"\r\n".contains(byte));
    let lines: Vec<_> = lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect();
    if lines.is_empty() {
        return Err(bad_input(format!("{} holds no secret; make one with `openssl rand -hex 32`", path.display())));
    }
    Ok(lines.join(&b'\n'))
}

fn read(what: &str, path: &Path) -> Result<Vec<u8>, Error> {
    let refuse = |why: String| bad_input(format!("cannot read the {what} file {}: {why}", path.display()));
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Err(cause) => Err(refuse(cause.to_string())),
        Ok(length) if length as u64 > MAX_FILE_BYTES => Err(refuse("it is larger than 1 MiB".into())),
        Ok(_) => Ok(bytes),
    }
}

/// Each of `listed` is a place in `source`, and the host that stands there.
pub fn checked_hosts(source: &str, listed: impl Iterator<Item = (String, String)>) -> Result<Vec<String>, Error> {
    let mut places = Vec::new();
    let mut hosts = Vec::<String>::new();
    for (place, host) in listed {
        let refuse =
            |why: &str| Err(bad_input(format!("{source}, {place}: `{:.100}` {why}", host.escape_debug().to_string())));
        if let Some(why) = flaw(&host) {
            return refuse(why);
        } else if let Some(earlier) = hosts.iter().position(|other| other.eq_ignore_ascii_case(&host)) {
            return refuse(&format!("repeats {}; processes on one host need different ports", places[earlier]));
        } else if hosts.len() == MAX_HOSTS {
            return refuse(&format!("is one too many: a cluster has at most {MAX_HOSTS} processes"));
        }
        places.push(place);
        hosts.push(host);
    }
    if hosts.is_empty() { Err(bad_input(format!("{source} names no host"))) } else { Ok(hosts) }
}

fn flaw(host: &str) -> Option<&'static str> {
    let literal = host.parse::<SocketAddr>().ok();
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    match host.rsplit_once(':').filter(|(name, _)| literal.is_some() || is_name(name)) {
        None => Some("is not one `address:port`, such as `node1:7100`, `10.0.0.5:7100` or `[fd00::5]:7100`"),
        Some((_, port)) if !matches!(port.parse::<u16>(), Ok(1..)) => Some("needs a port from 1 to 65535"),
        Some(_) if literal.is_some_and(|address| address.ip().is_unspecified()) => {
            Some("stands for every address; give the one at which the others reach this host")
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading<T>(bytes: &[u8], read: fn(&Path) -> Result<T, Error>) -> Result<T, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(file.path())
    }

    fn as_saved(text: &str) -> [Vec<u8>; 5] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        [text.into(), format!("\n  {text}\t\n\n").into(), windows.into(), wide, text.replace('\n', "\r").into()]
    }

    #[test]
    fn files_read_alike_however_they_were_saved() {
        for bytes in as_saved("# rack 1\nnode-1.lan:7100 # reports\n\n127.0.0.1:7100\n[::1]:7101\n") {
            assert_eq!(reading(&bytes, read_hosts).unwrap(), ["node-1.lan:7100", "127.0.0.1:7100", "[::1]:7101"]);
        }
        for bytes in as_saved("öpen \nsesame\n") {
            assert_eq!(reading(&bytes, read_secret).unwrap(), "öpen\nsesame".as_bytes());
        }
        assert_eq!(reading(&[0x80, 0, 0xff], read_secret).unwrap(), [0x80, 0, 0xff]);
    }

    #[test]
    fn bad_files_say_where_and_why() {
        let crowd: String = (1..2000).map(|port| format!("a:{port}\n")).collect();
        for (text, reason) in [
            ("a:1\n\nb\n", "line 3: `b` is not one `address:port`"),
            ("a:1, b:2", "line 1: `a:1, b:2` is not one"),
            ("::1:7100", "is not one"),
            ("a:70000", "needs a port"),
            ("a:0", "needs a port"),
            ("0.0.0.0:1", "every address"),
            ("a:1\nA:1", "line 2: `A:1` repeats line 1"),
            ("# none\n", "names no host"),
            (&crowd, "at most 1024"),
            (&" ".repeat(2 << 20), "larger than 1 MiB"),
        ] {
            let error = reading(text.as_bytes(), read_hosts).unwrap_err();
            assert!(error.message().contains(reason), "{error}");
        }
        assert!(reading(b" \r\n", read_secret).unwrap_err().message().contains("holds no secret"));
    }
}
