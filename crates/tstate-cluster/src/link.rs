//! A connection that never fails in timely's hands.
//!
//! Timely has no timeouts, and panics when a socket breaks. So its bytes travel in frames, between which go heartbeats
//! and, last of all, the reason for a failure. If the peer is lost, the [`Watch`] hears of it, while timely is shown a
//! stream that ends properly after the last whole message.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::networking::MessageHeader;
use tstate::{Error, ErrorKind};

use crate::failure::machine_failure;
use crate::handshake::receive;
use crate::watch::Watch;

/// The first byte of a frame. Its length follows, in four bytes. A heartbeat is `DATA` of no length.
const DATA: u8 = 0;
const FAILED: u8 = 1;
const REFUSED: u8 = 2;

const FRAME_HEADER_BYTES: usize = 5;
const MAX_FRAME_BYTES: usize = 1 << 20;

/// It does not depend on the timeout, which a peer may have set differently.
const HEARTBEAT: Duration = Duration::from_millis(200);

pub struct Link {
    socket: TcpStream,
    writer: Mutex<BufWriter<TcpStream>>,
    /// The rank and address at the other end.
    peer: String,
    timeout: Duration,
    watch: Arc<Watch>,
    bytes_sent: AtomicU64,
}

impl Link {
    pub fn new(socket: TcpStream, peer: String, timeout: Duration, watch: Arc<Watch>) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(timeout))?;
        let writer = Mutex::new(BufWriter::new(socket.try_clone()?));
        Ok(Self { socket, writer, peer, timeout, watch, bytes_sent: AtomicU64::new(0) })
    }

    pub fn bytes_sent(&self) -> u64 {
        self.bytes_sent.load(Relaxed)
    }

    /// Shows that this process is alive until the search is over, and then tells the peer of any failure. Each link has
    /// its own thread for this, since a write to a frozen peer blocks.
    pub fn keep_alive(&self) {
        while !self.watch.ends_within(HEARTBEAT) {
            self.send(DATA, &[]);
        }
        if self.watch.failure().is_some() {
            self.close();
        }
    }

    /// Errors are left to the reader, which finds the socket closed or silent, and may first find the reason why.
    fn send(&self, kind: u8, payload: &[u8]) {
        let mut writer = self.writer.lock();
        let [a, b, c, d] = (payload.len() as u32).to_le_bytes();
        let written = writer.write_all(&[kind, a, b, c, d]).and_then(|()| writer.write_all(payload));
        _ = written.and_then(|()| writer.flush());
        self.bytes_sent.fetch_add((FRAME_HEADER_BYTES + payload.len()) as u64, Relaxed);
    }

    fn close(&self) {
        if let Some(failure) = self.watch.failure() {
            self.send(if failure.kind() == ErrorKind::Input { REFUSED } else { FAILED }, failure.message().as_bytes());
        }
        let _between_frames = self.writer.lock();
        _ = self.socket.shutdown(Shutdown::Write);
    }

    fn lost(&self, cause: &io::Error) -> Error {
        let peer = &self.peer;
        machine_failure(match cause.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
                format!("{peer} has been silent for {:?}: it is frozen, or cut off", self.timeout)
            }
            io::ErrorKind::UnexpectedEof => {
                format!("{peer} is gone: its connection closed in the middle of the search")
            }
            _ => format!("{peer} is gone: {cause}"),
        })
    }
}

/// One thread's end of a link.
pub struct Port {
    link: Arc<Link>,
    reader: BufReader<Socket>,
    received: Vec<u8>,
    /// How much of `received` timely has been given, and how much is whole messages.
    given: usize,
    whole: usize,
    /// Whether those include the message that ends the stream.
    has_ended: bool,
}

struct Socket(Arc<Link>);

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.0.socket).read(buffer)
    }
}

impl Port {
    pub fn new(link: Arc<Link>) -> Self {
        let reader = BufReader::new(Socket(link.clone()));
        Self { link, reader, received: Vec::new(), given: 0, whole: 0, has_ended: false }
    }

    fn read_frame(&mut self) -> io::Result<u8> {
        let [kind, length @ ..] = receive::<FRAME_HEADER_BYTES>(&mut self.reader)?;
        if kind != DATA {
            self.received.clear();
        }
        let start = self.received.len();
        self.received.resize(start + u32::from_le_bytes(length) as usize, 0);
        self.reader.read_exact(&mut self.received[start..]).map(|()| kind)
    }

    fn read_whole_messages(&mut self) -> Result<(), Error> {
        while self.whole == 0 {
            let kind = match self.read_frame().map_err(|cause| self.link.lost(&cause))? {
                DATA => None,
                REFUSED => Some(ErrorKind::Input),
                _ => Some(ErrorKind::Machine),
            };
            if let Some(kind) = kind {
                return Err(Error::new(kind, String::from_utf8_lossy(&self.received)));
            }
            while let Some(header) = MessageHeader::try_read(&self.received[self.whole..]) {
                self.whole += header.required_bytes();
                self.has_ended = header.length == 0;
            }
        }
        Ok(())
    }

    fn end_after(&mut self, failure: Error) -> io::Result<()> {
        self.link.watch.fail(failure);
        // This frees any thread that is blocked in a write to the peer.
        _ = self.link.socket.shutdown(Shutdown::Both);
        self.received.clear();
        let end = MessageHeader { channel: 0, source: 0, target_lower: 0, target_upper: 0, length: 0, seqno: 0 };
        end.write_to(&mut self.received)?;
        (self.whole, self.has_ended) = (self.received.len(), true);
        Ok(())
    }
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given == self.whole {
            if self.has_ended {
                // Closing a socket with unread heartbeats in it would reset it, and could cost the peer our last words.
                if io::copy(&mut self.reader, &mut io::sink()).is_err() {
                    _ = self.link.socket.shutdown(Shutdown::Both);
                }
                return Ok(0);
            }
            self.received.drain(..self.whole);
            (self.given, self.whole) = (0, 0);
            self.read_whole_messages().or_else(|failure| self.end_after(failure))?;
        }
        let length = (&self.received[self.given..self.whole]).read(buffer)?;
        self.given += length;
        Ok(length)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(MAX_FRAME_BYTES)];
        // After a failure, timely's end of stream must not reach the peer: it would pass for success.
        if self.link.watch.failure().is_none() {
            self.link.send(DATA, bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Port {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self::new(self.link.clone()))
    }

    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        self.link.close();
        Ok(())
    }
}
