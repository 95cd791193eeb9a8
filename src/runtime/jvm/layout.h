/* Where a build of HotSpot keeps things. It publishes that for debuggers, in gHotSpotVMStructs and
 * gHotSpotVMTypes. */
#ifndef FF_RUNTIME_JVM_LAYOUT_H
#define FF_RUNTIME_JVM_LAYOUT_H

#include "runtime/jvm/memory.h"
#include "runtime/runtime.h"
#include "symbols/elf_symbols.h"

/* Our name, whether every JDK has it, and HotSpot's names for it over the years. A bare type stands
 * for its size. */
// clang-format off
#define FF_HOTSPOT_FIELDS(X) \
    X(VERSION, true, "Abstract_VM_Version::_vm_major_version") \
    X(HEAPS, true, "CodeCache::_heaps") \
    X(ARRAY_LENGTH, true, "GrowableArrayBase::_len", "GenericGrowableArray::_len") \
    X(ARRAY_DATA, true, "GrowableArray<int>::_data") \
    X(HEAP_MEMORY, true, "CodeHeap::_memory") \
    X(HEAP_SEGMENT_MAP, true, "CodeHeap::_segmap") \
    X(HEAP_SEGMENT_SHIFT, true, "CodeHeap::_log2_segment_size") \
    X(SPACE_LOW, true, "VirtualSpace::_low_boundary") \
    X(SPACE_HIGH, true, "VirtualSpace::_high_boundary") \
    X(BLOCK_SIZE, true, "HeapBlock") \
    X(BLOCK_USED, true, "HeapBlock::Header::_used") \
    X(BLOB_NAME, true, "CodeBlob::_name") \
    X(BLOB_SIZE, true, "CodeBlob::_size") \
    X(BLOB_CODE, true, "CodeBlob::_code_begin", "CodeBlob::_code_offset") \
    X(BLOB_DATA, true, "CodeBlob::_data_offset") \
    X(BLOB_FRAME_SIZE, true, "CodeBlob::_frame_size") \
    X(BLOB_FRAME_COMPLETE, true, "CodeBlob::_frame_complete_offset") \
    X(BLOB_MUTABLE_DATA, false, "CodeBlob::_mutable_data") \
    X(BLOB_RELOCATION_SIZE, false, "CodeBlob::_relocation_size") \
    X(NMETHOD_METHOD, true, "nmethod::_method", "CompiledMethod::_method") \
    X(NMETHOD_ID, true, "nmethod::_compile_id") \
    X(NMETHOD_STUBS, true, "nmethod::_stub_offset") \
    X(NMETHOD_ORIGINAL_PC, true, "nmethod::_orig_pc_offset") \
    X(NMETHOD_DEOPT, true, "nmethod::_deopt_handler_offset", \
      "CompiledMethod::_deopt_handler_begin") \
    X(NMETHOD_HANDLE_DEOPT, true, "nmethod::_deopt_mh_handler_offset", \
      "CompiledMethod::_deopt_mh_handler_begin") \
    X(NMETHOD_PCS, true, "nmethod::_scopes_pcs_offset") \
    X(NMETHOD_SCOPES, true, "nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin") \
    X(NMETHOD_DEPENDENCIES, false, "nmethod::_dependencies_offset") \
    X(NMETHOD_METADATA, false, "nmethod::_metadata_offset") \
    X(NMETHOD_IMMUTABLE_DATA, false, "nmethod::_immutable_data") \
    X(PC_SIZE, true, "PcDesc") \
    X(PC_OFFSET, true, "PcDesc::_pc_offset") \
    X(PC_SCOPE, true, "PcDesc::_scope_decode_offset") \
    X(CALL_STUB_RETURN, true, "StubRoutines::_call_stub_return_address") \
    X(INTERPRETER, true, "AbstractInterpreter::_code") \
    X(QUEUE_BUFFER, true, "StubQueue::_stub_buffer") \
    X(QUEUE_END, true, "StubQueue::_queue_end") \
    X(CODELET_SIZE, true, "InterpreterCodelet::_size") \
    X(CODELET_NAME, true, "InterpreterCodelet::_description") \
    X(METHOD_CONST, true, "Method::_constMethod") \
    X(CONST_SIZE, true, "ConstMethod") \
    X(CONST_POOL, true, "ConstMethod::_constants") \
    X(CONST_FLAGS, true, "ConstMethod::_flags._flags", "ConstMethod::_flags") \
    X(CONST_CODE_SIZE, true, "ConstMethod::_code_size") \
    X(CONST_NAME, true, "ConstMethod::_name_index") \
    X(POOL_SIZE, true, "ConstantPool") \
    X(POOL_LENGTH, true, "ConstantPool::_length") \
    X(POOL_CACHE, true, "ConstantPool::_cache") \
    X(POOL_CLASS, true, "ConstantPool::_pool_holder") \
    X(POOL_SOURCE, false, "ConstantPool::_source_file_name_index") \
    X(CLASS_SOURCE, false, "InstanceKlass::_source_file_name_index") \
    X(CLASS_NAME, true, "Klass::_name") \
    X(CLASS_POOL, true, "InstanceKlass::_constants") \
    X(CLASS_LOADER_DATA, true, "Klass::_class_loader_data") \
    X(LOADER_OBJECT, true, "ClassLoaderData::_class_loader") \
    X(LOADER_OF_HIDDEN_CLASS, true, "ClassLoaderData::_has_class_mirror_holder", \
      "ClassLoaderData::_is_anonymous", "ClassLoaderData::_is_unsafe_anonymous") \
    X(SYMBOL_LENGTH, true, "Symbol::_length") \
    X(SYMBOL_BODY, true, "Symbol::_body") \
    X(THREAD_LIST, false, "ThreadsSMRSupport::_java_thread_list") \
    X(THREAD_LIST_LENGTH, false, "ThreadsList::_length") \
    X(THREAD_LIST_DATA, false, "ThreadsList::_threads") \
    X(FIRST_THREAD, false, "Threads::_thread_list") \
    X(THREAD_NEXT, false, "JavaThread::_next") \
    X(THREAD_STACK_BASE, false, "JavaThread::_stack_base") \
    X(THREAD_STACK_SIZE, false, "JavaThread::_stack_size") \
    X(THREAD_OBJECT, false, "JavaThread::_threadObj") \
    X(STRING_CLASS, false, "vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)]", \
      "SystemDictionary::_well_known_klasses[SystemDictionary::String_klass_knum]") \
    X(OOP_BASE, false, "CompressedOops::_base", "CompressedOops::_narrow_oop._base", \
      "Universe::_narrow_oop._base") \
    X(OOP_SHIFT, false, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift", \
      "Universe::_narrow_oop._shift") \
    X(CLASS_BASE, false, "CompressedKlassPointers::_base", \
      "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base") \
    X(CLASS_SHIFT, false, "CompressedKlassPointers::_shift", \
      "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift") \
    X(COUNTER_VALUE_OFFSET, false, "PerfDataEntry::data_offset") \
    X(FLAGS, false, "JVMFlag::flags") \
    X(FLAG_COUNT, false, "JVMFlag::numFlags") \
    X(FLAG_SIZE, false, "JVMFlag") \
    X(FLAG_NAME, false, "JVMFlag::_name") \
    X(FLAG_VALUE, false, "JVMFlag::_addr")

/* Variables that only the symbol table tells of, with their sizes. A stripped JVM lacks them. */
#define FF_HOTSPOT_SYMBOLS(X) \
    X(STUB_LIST, 8, "_ZN12StubCodeDesc5_listE") \
    X(UNLOADED_CLASSES, 8, "_ZN19ClassLoadingService23_classes_unloaded_countE") \
    X(RETURN_BARRIER, 8, "_ZN12StubRoutines19_cont_returnBarrierE") \
    X(CONTINUATION_RETURN, 8, "_ZN17ContinuationEntry10_return_pcE") \
    X(THREAD_NAME_OFFSET, 4, "_ZN16java_lang_Thread12_name_offsetE") \
    X(STRING_VALUE_OFFSET, 4, "_ZN16java_lang_String13_value_offsetE", \
      "_ZN16java_lang_String12value_offsetE") \
    X(STRING_CODER_OFFSET, 4, "_ZN16java_lang_String13_coder_offsetE", \
      "_ZN16java_lang_String12coder_offsetE")

#define FF_HOTSPOT_ENUMERATOR(name, ...) HS_##name,
enum ff_hotspot_field {
    FF_HOTSPOT_FIELDS(FF_HOTSPOT_ENUMERATOR)
    FF_HOTSPOT_SYMBOLS(FF_HOTSPOT_ENUMERATOR)
    HS_FIELD_COUNT
};
// clang-format on

struct ff_hotspot_place {
    uint64_t offset; /* in its object; for a variable, in libjvm; for a type, its size */
    uint8_t size;    /* 0 if this build lacks it */
    bool is_signed;
};

enum { FF_HOTSPOT_TABLE_SYMBOLS = 11 };

struct ff_hotspot_layout {
    uint64_t table_symbols[FF_HOTSPOT_TABLE_SYMBOLS];
    struct ff_elf_symbol create_vm; /* the function that starts the JVM, if it has a symbol */
    bool complete;
    int64_t first_try;
    struct ff_hotspot_place places[HS_FIELD_COUNT];
};

/* The part that the file gives. NULL, with `err` set, if it is not HotSpot's. Release it with
 * free(). */
struct ff_hotspot_layout *ff_hotspot_layout_new(struct ff_binary *binary, struct ff_error *err);
/* The rest, from a process: the tables hold pointers, and are filled in as libjvm is loaded. */
enum ff_runtime_attach ff_hotspot_layout_complete(struct ff_hotspot_layout *layout,
                                                  struct ff_hotspot_memory *memory,
                                                  uint64_t load_bias, struct ff_error *err);

#endif
