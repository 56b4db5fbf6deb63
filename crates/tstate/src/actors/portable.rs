//! The form of a state that checkpoints and clusters use: the parts themselves, in place of their numbers.
//!
//! Each actor with its inbox, and then the history, is a *piece* of whole words that starts with its length. A piece is
//! packed and unpacked just once. Checkpoints hold pieces, so their coding never changes.

use smallvec::SmallVec;
use tstate_core::typed::packed_words;

use super::handlers::Handlers;
use super::memo::Memo;
use super::parts::{Cached, Envelope, Parts, Process, Table};
use super::protocol::Protocol;
use super::widths::Row;
use crate::{Error, ErrorKind, Pack, Reader, Writer};

const LENGTH_BITS: u32 = 16;

#[derive(PartialEq, Hash)]
struct Piece {
    column: usize,
    words: SmallVec<[u64; 4]>,
    /// Of the node or the history.
    number: Cached<u32>,
}

pub struct Pieces {
    table: Table<Piece>,
    /// From a column and a number in it to the piece.
    of_number: Memo,
}

impl Pieces {
    pub fn new<P: Protocol>(parts: &Parts<P>) -> Self {
        Self { table: Table::new(&parts.size_bytes), of_number: Memo::new(parts.size_bytes.clone()) }
    }

    pub fn pack<P: Protocol>(&self, parts: &Parts<P>, row: &[u32], out: &mut Writer) {
        for (column, &number) in (0..).zip(row) {
            match self.of_number.get(column, number).map_or_else(|| self.add(parts, column, number), Ok) {
                Ok(piece) => self.table[piece].words.iter().for_each(|&word| out.write(word, u64::BITS)),
                Err(error) => out.reject(error.message()),
            }
        }
    }

    #[cold]
    fn add<P: Protocol>(&self, parts: &Parts<P>, column: u32, number: u32) -> Result<u32, Error> {
        let mut words = packed_words(|out| {
            out.write(0, LENGTH_BITS);
            let Some(nodes) = parts.nodes.get(column as usize) else { return parts.histories[number].pack(out) };
            let Process { local, timers, is_crashed, .. } = &parts.processes[nodes[number].process];
            local.pack(out);
            timers.pack(out);
            is_crashed.pack(out);
            let inbox = parts.inbox(&nodes[number]);
            out.write_count(inbox.len() as u64);
            for Envelope { from, message, .. } in inbox.iter().map(|&envelope| &parts.envelopes[envelope]) {
                out.write_count(*from as u64);
                message.pack(out);
            }
        })?;
        if words.len() >> LENGTH_BITS != 0 {
            let message = "an actor with its messages, or the history, packs to more than 512 KiB";
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        words[0] |= words.len() as u64;
        let piece = Piece { column: column as usize, words: words.into(), number: Cached(number.into()) };
        Ok(self.of_number.insert(column, number, self.table.number(piece)))
    }

    pub fn unpack<P: Protocol>(&self, handlers: &Handlers<P>, input: &mut Reader) -> Row {
        let column = |column| {
            let mut contents = input.clone();
            let words = (0..contents.read(LENGTH_BITS)).map(|_| input.read(u64::BITS)).collect();
            let piece = self.table.number(Piece { column, words, number: Cached::default() });
            let read = || Self::read(handlers, column, &mut contents).expect("what was packed once packs again");
            *self.table[piece].number.0.get_or_init(read)
        };
        (0..=handlers.parts.nodes.len()).map(column).collect()
    }

    fn read<P: Protocol>(handlers: &Handlers<P>, actor: usize, input: &mut Reader) -> Result<u32, Error> {
        let parts = &handlers.parts;
        if actor == parts.nodes.len() {
            return parts.history(Pack::unpack(input));
        }
        let local = Pack::unpack(input);
        let timers = Pack::unpack(input);
        let process = parts.process(Process { actor, local, timers, is_crashed: Pack::unpack(input) })?;
        let inbox =
            (0..input.read_count()).map(|_| handlers.post(input.read_count() as usize, actor, Pack::unpack(input)));
        Ok(parts.node(process, inbox.collect::<Result<_, _>>()?))
    }
}
