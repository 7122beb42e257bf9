//! One archive of all that C++ takes from crates: BoringSSL, quiche, which must share that copy,
//! and Ed448, which BoringSSL lacks. `crates.h` declares what is defined here.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::slice;

use boring_sys as _;
use ed448_goldilocks::{Signature, VerifyingKey};
use quiche::h3::{HeaderRef, NameValue, qpack};

/// # Safety
///
/// `text` must point to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuttle_ed448_verify(
    key: &[u8; 57],
    signature: &[u8; 114],
    text: *const u8,
    size: usize,
) -> bool {
    // SAFETY: the caller says so.
    let text = unsafe { slice::from_raw_parts(text, size) };
    let signature = Signature::from_bytes(signature);
    VerifyingKey::from_bytes(key).is_ok_and(|key| key.verify_raw(&signature, text).is_ok())
}

/// `quiche_h3_header`.
#[repr(C)]
pub struct Field {
    name: *const u8,
    name_len: usize,
    value: *const u8,
    value_len: usize,
}

/// # Safety
///
/// No pointer may be null, and each must point to as much as its size says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuttle_qpack_encode(
    fields: *const Field,
    count: usize,
    out: *mut u8,
    room: usize,
) -> usize {
    // SAFETY: the caller says so.
    let (fields, out) = unsafe {
        let fields = slice::from_raw_parts(fields, count).iter().map(|field| {
            HeaderRef::new(
                slice::from_raw_parts(field.name, field.name_len),
                slice::from_raw_parts(field.value, field.value_len),
            )
        });
        (
            fields.collect::<Vec<_>>(),
            slice::from_raw_parts_mut(out, room),
        )
    };
    qpack::Encoder::new().encode(&fields, out).unwrap_or(0)
}

/// `CuttleQpackResult`.
#[repr(u8)]
pub enum QpackResult {
    Decoded,
    TooLarge,
    Malformed,
}

/// # Safety
///
/// `block` must point to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuttle_qpack_decode(
    block: *const u8,
    size: usize,
    most: u64,
    add: extern "C" fn(&Field, *mut c_void),
    to: *mut c_void,
) -> QpackResult {
    // SAFETY: the caller says so.
    let block = unsafe { slice::from_raw_parts(block, size) };
    let headers = match qpack::Decoder::new().decode(block, most) {
        Ok(headers) => headers,
        Err(qpack::Error::HeaderListTooLarge) => return QpackResult::TooLarge,
        Err(_) => return QpackResult::Malformed,
    };
    for header in &headers {
        let field = Field {
            name: header.name().as_ptr(),
            name_len: header.name().len(),
            value: header.value().as_ptr(),
            value_len: header.value().len(),
        };
        add(&field, to);
    }
    QpackResult::Decoded
}

thread_local! {
    static ALLOCATED: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: each call goes on to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add_unsigned(layout.size()));
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        ALLOCATED.set(ALLOCATED.get().wrapping_sub_unsigned(layout.size()));
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[unsafe(no_mangle)]
pub extern "C" fn cuttle_crates_allocated() -> isize {
    ALLOCATED.get()
}
