//! Runs a script on a stack and in a heap of its own, both of a fixed size.
//!
//! Rhai checks sizes after an operation, and not all of them: `s.replace("", s)` asks for a
//! terabyte at once, and a failed allocation aborts a Rust program. So this module is the global
//! allocator. During a run it serves from the thread's arena, and when that is full it does not
//! return: the run is a coroutine, which is suspended and forgotten, together with the arena.
//!
//! Rhai also recurses into nested values. Each level of nesting costs a script an operation, so the
//! limit on those bounds the depth, but at more than a worker's stack is sure to hold.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, thread};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, Yielder};

// Both are address space. Only the pages that a script touches take memory.
const STACK_BYTES: usize = 64 << 20;
const ARENA_BYTES: usize = 32 << 20;
/// A run that takes more of the arena gives its pages back afterwards.
const KEPT_BYTES: usize = 256 << 10;

const PAGE_BYTES: usize = 4096;
const MIN_BLOCK_BYTES: usize = 16;

/// Blocks have powers of two as sizes. A free one holds the address of the next of its size.
struct Arena {
    /// Null between runs.
    base: Cell<*mut u8>,
    used: Cell<usize>,
    free: [Cell<*mut u8>; usize::BITS as usize],
    /// How to leave the run. Null while allocations go to the system.
    exit: Cell<*const Yielder<(), ()>>,
}

thread_local! {
    // It has no destructor, so the allocator can use it at any point of a thread's life.
    static ARENA: Arena = const {
        Arena {
            base: Cell::new(ptr::null_mut()),
            used: Cell::new(0),
            free: [const { Cell::new(ptr::null_mut()) }; _],
            exit: Cell::new(ptr::null()),
        }
    };
    static SPARE: Cell<Option<Memory>> = const { Cell::new(None) };
}

fn block_size(layout: Layout) -> usize {
    layout.size().max(layout.align()).max(MIN_BLOCK_BYTES).next_power_of_two()
}

impl Arena {
    fn reset(&self, base: *mut u8) {
        self.base.set(base);
        self.used.set(0);
        self.free.iter().for_each(|list| list.set(ptr::null_mut()));
    }

    fn holds(&self, block: *mut u8) -> bool {
        let base = self.base.get();
        !base.is_null() && block.addr().wrapping_sub(base.addr()) < ARENA_BYTES
    }

    fn take(&self, size: usize) -> Option<*mut u8> {
        let list = &self.free[size.ilog2() as usize];
        if !list.get().is_null() {
            // SAFETY: `give` has written the link.
            return Some(list.replace(unsafe { list.get().cast::<*mut u8>().read() }));
        }
        let start = self.used.get().next_multiple_of(size.min(PAGE_BYTES));
        (size <= ARENA_BYTES - start).then(|| {
            self.used.set(start + size);
            self.base.get().wrapping_add(start)
        })
    }

    /// # Safety
    ///
    /// `block` came from `take(size)`, and is no longer used.
    unsafe fn give(&self, block: *mut u8, size: usize) {
        let next = self.free[size.ilog2() as usize].replace(block);
        // SAFETY: the smallest block has the size and the alignment for a link.
        unsafe { block.cast::<*mut u8>().write(next) };
    }
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: blocks do not overlap, and are aligned to their size or to a page.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ARENA.with(|arena| {
            // SAFETY: it is set only while the coroutine runs.
            let exit = unsafe { arena.exit.get().as_ref() };
            // A panic that was left half done would make the thread's next one fatal.
            match exit.filter(|_| layout.align() <= PAGE_BYTES && !thread::panicking()) {
                Some(exit) => arena.take(block_size(layout)).unwrap_or_else(|| {
                    exit.suspend(());
                    std::process::abort() // Nothing resumes it.
                }),
                // SAFETY: the caller's promises are the same.
                None => unsafe { System.alloc(layout) },
            }
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block goes back to where it came from.
        ARENA.with(|arena| unsafe {
            if arena.holds(block) {
                arena.give(block, block_size(layout));
            } else {
                System.dealloc(block, layout);
            }
        });
    }
}

struct Memory {
    stack: DefaultStack,
    arena: *mut u8,
}

impl Memory {
    fn map() -> Option<Self> {
        let stack = DefaultStack::new(STACK_BYTES).ok()?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: this asks for new pages.
        let arena = unsafe { libc::mmap(ptr::null_mut(), ARENA_BYTES, access, flags, -1, 0) };
        (arena != libc::MAP_FAILED).then(|| Self { stack, arena: arena.cast() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the run that used the pages is over.
        unsafe { libc::munmap(self.arena.cast(), ARENA_BYTES) };
    }
}

/// Gives a copy of what `job` returns, or why it did not return.
///
/// # Safety
///
/// Nothing that `job` allocates may outlast it, unless it was allocated in `outside`. So a clone of
/// `T` must share nothing with the original. `job` may be forgotten at any allocation, so it may
/// hold no lock across one.
pub unsafe fn run<T: Clone>(job: impl FnOnce() -> T) -> Result<T, &'static str> {
    let mut memory = SPARE.take().or_else(Memory::map).ok_or("there is no memory to run it in")?;
    let body = |exit: &Yielder<(), ()>, ()| {
        ARENA.with(|arena| arena.exit.set(exit));
        catch_unwind(AssertUnwindSafe(job)).map_err(|_| "the interpreter gave up on it")
    };
    ARENA.with(|arena| {
        arena.reset(memory.arena);
        // SAFETY: the coroutine ends in this block, and the caller allows it to be forgotten.
        let outcome = unsafe {
            let mut coroutine = Coroutine::with_stack_unchecked(&mut memory.stack, body);
            let outcome = coroutine.resume(()).as_return();
            arena.exit.set(ptr::null());
            coroutine.force_reset();
            outcome
        };
        let keep = outcome.is_some() && arena.used.get() <= KEPT_BYTES;
        let original = outcome.unwrap_or(Err("it needs more than 32 MiB of memory"));
        let copy = original.clone();
        drop(original);
        arena.base.set(ptr::null_mut());
        if keep {
            SPARE.set(Some(memory));
        }
        copy
    })
}

/// Within a run: lets `job` allocate what will outlast the run.
pub fn outside(job: impl FnOnce()) {
    let exit = ARENA.with(|arena| arena.exit.replace(ptr::null()));
    job();
    ARENA.with(|arena| arena.exit.set(exit));
}
