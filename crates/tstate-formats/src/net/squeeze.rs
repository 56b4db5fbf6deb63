//! Shortens compact markings that are a little too long for one word, which is what the store keeps best.
//!
//! Most counters are nearly empty most of the time. So every few bits are replaced by a Huffman code, made from the
//! sample. Every value has a code, so a poor sample can only make markings longer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tstate::{Reader, Writer};

use super::chunks::{CHUNK_BITS, Lookup, chunks};
use super::fields::{Field, Fields, INLINE_WORDS};
use crate::identity::Identity;
use crate::low_mask;

/// Decoding looks up this many bits at once.
const MAX_CODE_BITS: u32 = 12;

/// The probability 1, in the fixed point that keeps the codes the same on every machine.
const CERTAIN: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, Default)]
struct Code {
    pattern: u16,
    bits: u8,
}

/// The codes of one chunk.
#[derive(Clone, Debug)]
struct Coder {
    lookup: Lookup,
    /// By the byte that starts with the chunk, so that finding one takes no mask and no check of bounds.
    codes: [Code; 1 << CHUNK_BITS],
    /// For whatever bits come next: the value, and the length of its code.
    decoding: [[u8; 2]; 1 << MAX_CODE_BITS],
}

impl Coder {
    fn new(lookup: Lookup, codes: &[Code]) -> Self {
        let mut decoding = [[0; 2]; 1 << MAX_CODE_BITS];
        for (code, value) in codes.iter().zip(0..=u8::MAX) {
            decoding[code.pattern.into()..].iter_mut().step_by(1 << code.bits).for_each(|to| *to = [value, code.bits]);
        }
        Self { lookup, codes: std::array::from_fn(|byte| codes[byte % codes.len()]), decoding }
    }

    #[inline(always)]
    fn code(&self, words: &[u64; INLINE_WORDS]) -> Code {
        self.codes[usize::from((words[self.lookup.word % INLINE_WORDS] >> self.lookup.shift) as u8)]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Squeeze {
    coders: Vec<Coder>,
    /// The fields too wide for a table, which follow as they are.
    wide: Vec<Field>,
}

impl Squeeze {
    /// Codes for `fields`, if they fit at least half of `markings` in `room_bits`.
    pub fn new(fields: &Fields, markings: &[Vec<u64>], room_bits: u32) -> Option<Self> {
        if fields.word_bits.len() > INLINE_WORDS {
            return None;
        }
        let mut sample: Vec<Vec<u64>> = markings.iter().filter_map(|tokens| fields.compact(tokens)).collect();
        // Each marking is stored once, however often walks come by it.
        sample.sort_unstable();
        sample.dedup();
        let mut squeeze = Self { coders: Vec::new(), wide: Vec::new() };
        for chunk in chunks(&fields.list) {
            if chunk[0].bits > CHUNK_BITS {
                squeeze.wide.push(chunk[0].clone());
            } else {
                let lookup = Lookup::new(chunk, 0);
                squeeze.coders.push(Coder::new(lookup, &huffman(&likelihoods(&lookup, chunk, &sample))));
            }
        }
        let fitting = sample.iter().filter(|words| squeeze.length_bits(words) <= room_bits).count();
        (2 * fitting >= sample.len()).then_some(squeeze)
    }

    fn length_bits(&self, words: &[u64]) -> u32 {
        let codes = self.coders.iter().map(|coder| u32::from(coder.codes[coder.lookup.row(words)].bits));
        codes.chain(self.wide.iter().map(|field| field.bits)).sum()
    }

    #[inline(always)]
    pub fn pack(&self, words: &[u64; INLINE_WORDS], out: &mut Writer) {
        let mut joined = 0u64;
        let mut length = 0;
        for coder in &self.coders {
            let code = coder.code(words);
            joined |= u64::from(code.pattern).wrapping_shl(length);
            length += u32::from(code.bits);
        }
        if length <= u64::BITS {
            out.write(joined, length);
        } else {
            let codes = self.coders.iter().map(|coder| coder.code(words));
            codes.for_each(|code| out.write(code.pattern.into(), code.bits.into()));
        }
        self.wide.iter().for_each(|field| out.write(field.read(words), field.bits));
    }

    #[inline(always)]
    pub fn unpack(&self, input: &mut Reader) -> [u64; INLINE_WORDS] {
        let mut words = [0; INLINE_WORDS];
        let mut ahead = input.clone().read(u64::BITS);
        let mut used = 0;
        for Coder { lookup, decoding, .. } in &self.coders {
            if used + MAX_CODE_BITS > u64::BITS {
                input.read(used);
                (ahead, used) = (input.clone().read(u64::BITS), 0);
            }
            let [value, bits] = decoding[(ahead >> used & low_mask(MAX_CODE_BITS)) as usize];
            words[lookup.word] |= u64::from(value) << lookup.shift;
            used += u32::from(bits);
        }
        input.read(used);
        self.wide.iter().for_each(|field| words[field.word] |= input.read(field.bits) << field.shift);
        words
    }

    pub fn identify(&self, identity: &mut Identity) {
        for code in self.coders.iter().flat_map(|coder| &coder.codes[..=coder.lookup.mask as usize]) {
            identity.number(code.pattern).number(code.bits);
        }
    }
}

/// How likely each value of `chunk` is: half by how often it was seen, and half by how often its parts were.
fn likelihoods(lookup: &Lookup, chunk: &[Field], sample: &[Vec<u64>]) -> Vec<u64> {
    let mut seen = vec![0; lookup.mask as usize + 1];
    sample.iter().for_each(|words| seen[lookup.row(words)] += 1);
    let total = sample.len() as u64 + 1;
    let mut by_parts = vec![CERTAIN; seen.len()];
    for field in chunk {
        let part = |value: usize| lookup.part(value as u64, field) as usize;
        let mut part_seen = vec![0; 1 << field.bits];
        seen.iter().enumerate().for_each(|(value, count)| part_seen[part(value)] += count);
        by_parts.iter_mut().enumerate().for_each(|(value, share)| *share = *share * part_seen[part(value)] / total);
    }
    seen.iter().zip(by_parts).map(|(count, by_parts)| (CERTAIN * count / total + by_parts) / 2).collect()
}

/// A prefix code, first bit lowest. The rarest values are made less rare until none has too long a code.
fn huffman(likelihoods: &[u64]) -> Vec<Code> {
    let mut floor = CERTAIN >> (MAX_CODE_BITS + 1);
    loop {
        let mut codes = vec![Code::default(); likelihoods.len()];
        let leaf = |(value, &likelihood): (usize, &u64)| Reverse((likelihood.max(floor), vec![value]));
        let mut trees: BinaryHeap<_> = likelihoods.iter().enumerate().map(leaf).collect();
        while let (Some(Reverse(zero)), Some(Reverse(one))) = (trees.pop(), trees.pop()) {
            for (bit, &value) in zero.1.iter().map(|value| (0, value)).chain(one.1.iter().map(|value| (1, value))) {
                codes[value] = Code { pattern: codes[value].pattern << 1 | bit, bits: codes[value].bits + 1 };
            }
            trees.push(Reverse((zero.0 + one.0, [zero.1, one.1].concat())));
        }
        if codes.iter().all(|code| u32::from(code.bits) <= MAX_CODE_BITS) {
            return codes;
        }
        floor += floor / 2;
    }
}
