//! The part of QEMU's plugin interface that its versions 1 to 4 share.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicI32, Ordering};

pub type Id = u64;
pub type Block = *mut c_void;
pub type Instruction = *mut c_void;
pub type OnExecute<T> = unsafe extern "C" fn(cpu: c_uint, data: *mut T);
pub type OnAccess<T> = unsafe extern "C" fn(cpu: c_uint, info: u32, address: u64, data: *mut T);

const NO_REGISTERS: c_int = 0;
const LOADS_AND_STORES: c_int = 3;

unsafe extern "C" {
    pub fn qemu_plugin_register_vcpu_tb_trans_cb(id: Id, call: unsafe extern "C" fn(Id, Block));
    pub fn qemu_plugin_register_flush_cb(id: Id, call: unsafe extern "C" fn(Id));
    pub fn qemu_plugin_tb_n_insns(block: Block) -> usize;
    pub fn qemu_plugin_tb_get_insn(block: Block, index: usize) -> Instruction;
    pub fn qemu_plugin_insn_vaddr(instruction: Instruction) -> u64;
    fn qemu_plugin_insn_data(instruction: Instruction, to: *mut u8, room: usize) -> *const u8;
    fn qemu_plugin_insn_size(instruction: Instruction) -> usize;
    pub safe fn qemu_plugin_mem_size_shift(info: u32) -> c_uint;
    pub safe fn qemu_plugin_mem_is_store(info: u32) -> bool;
    fn qemu_plugin_register_vcpu_insn_exec_cb(
        instruction: Instruction,
        call: *const c_void,
        flags: c_int,
        data: *mut c_void,
    );
    fn qemu_plugin_register_vcpu_mem_cb(
        instruction: Instruction,
        call: *const c_void,
        flags: c_int,
        directions: c_int,
        data: *mut c_void,
    );
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// From QEMU 9.1 on they are copied to `room`, and their count returned. Before, it points to its own.
pub unsafe fn bytes(instruction: Instruction, room: &mut [u8; 16]) -> &[u8] {
    let given = unsafe { qemu_plugin_insn_data(instruction, room.as_mut_ptr(), room.len()) };
    match room.get(..given as usize) {
        Some(copied) => copied,
        None => unsafe { std::slice::from_raw_parts(given, qemu_plugin_insn_size(instruction)) },
    }
}

/// Calls back before the instruction, even if its condition fails.
pub unsafe fn before<T>(instruction: Instruction, call: OnExecute<T>, data: *mut T) {
    let (call, data) = (call as *const c_void, data.cast());
    unsafe { qemu_plugin_register_vcpu_insn_exec_cb(instruction, call, NO_REGISTERS, data) }
}

/// Calls back after each access of the instruction that does not trap.
pub unsafe fn after_access<T>(instruction: Instruction, call: OnAccess<T>, data: *mut T) {
    let (call, data) = (call as *const c_void, data.cast());
    unsafe {
        qemu_plugin_register_vcpu_mem_cb(instruction, call, NO_REGISTERS, LOADS_AND_STORES, data)
    }
}

/// QEMU 7.2 takes nothing above 1, and QEMU 9 and later nothing below 2.
#[unsafe(export_name = "qemu_plugin_version")]
static VERSION: AtomicI32 = AtomicI32::new(1);

/// QEMU reads the version after the library's constructors have run.
#[used]
#[unsafe(link_section = ".init_array")]
static CHOOSE_VERSION: extern "C" fn() = {
    extern "C" fn choose() {
        // SAFETY: a null handle searches the whole process, and the name ends in a zero.
        let since_2 =
            unsafe { dlsym(std::ptr::null_mut(), c"qemu_plugin_scoreboard_new".as_ptr()) };
        VERSION.store(if since_2.is_null() { 1 } else { 2 }, Ordering::Relaxed);
    }
    choose
};
