//! Compiles routines to machine code, with Cranelift.

mod context;
mod specialise;
mod translate;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};

use crate::ir::Host;
use crate::program::{MAX_RECURSION, Program};

/// A larger program is interpreted, since nothing can interrupt the compiler.
const MAX_NODES: usize = 1 << 20;

/// So is one whose calls could take more of a thread's stack than this.
const MAX_STACK_BYTES: usize = 1 << 20;

/// Code starts on a cache line, which is more than the constants in it need.
const ALIGNMENT: usize = 64;

pub struct Native {
    _code: Mmap,
    /// The address of each routine in the code.
    addresses: Vec<usize>,
    is_entry: Vec<bool>,
    memory_words: usize,
}

impl Native {
    /// `None` if the program is too large, or the system allows no new code.
    pub fn compile(program: &Program) -> Option<Self> {
        if program.routines.iter().map(|routine| routine.body.size()).sum::<usize>() > MAX_NODES {
            return None;
        }
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let choices = [
            ("opt_level", "speed"),
            ("enable_verifier", verify),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("unwind_info", "false"),
        ];
        choices.iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;

        let routines = specialise::specialise(&program.routines);
        let mut compiler = cranelift_codegen::Context::new();
        let mut bytes = Vec::new();
        let mut offsets = Vec::new();
        let mut frames = Vec::new();
        for routine in &routines {
            compiler.clear();
            translate::translate(routine, program.memory_words, &*isa, &mut compiler.func);
            let compiled = compiler.compile(&*isa, &mut ControlPlane::default());
            debug_assert!(compiled.is_ok(), "{:?}", compiled.err());
            // Calls go through a table, so there is nothing to link.
            let compiled = compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty())?;
            if routine.parameters.is_some() {
                frames.push(compiled.buffer.frame_layout()?.frame_to_fp_offset as usize);
            }
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
            offsets.push(bytes.len());
            bytes.extend_from_slice(compiled.code_buffer());
        }
        // The limit on nesting lets only one of the functions that are running recurse.
        if frames.iter().sum::<usize>() + frames.iter().max().unwrap_or(&0) * MAX_RECURSION > MAX_STACK_BYTES {
            return None;
        }
        let mut code = MmapMut::map_anon(bytes.len()).ok()?;
        code.copy_from_slice(&bytes);
        let code = code.make_exec().ok()?;
        let addresses = offsets.iter().map(|offset| code.as_ptr().expose_provenance() + offset).collect();
        let is_entry = routines.iter().map(|routine| routine.parameters.is_none()).collect();
        Some(Self { _code: code, addresses, is_entry, memory_words: program.memory_words })
    }

    /// As [`interpreter::run`](crate::interpreter::run).
    #[inline]
    #[allow(unsafe_code)]
    pub fn run(&self, routine: usize, memory: &mut [u64], host: Host) -> i64 {
        assert!(self.is_entry[routine] && memory.len() > self.memory_words);
        // SAFETY: the addresses are those of this program's code, which `self` keeps mapped. The rest was just checked.
        unsafe { context::enter(&self.addresses, routine, memory, host) }
    }
}
