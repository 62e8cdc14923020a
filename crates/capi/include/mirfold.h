// The C API of mirfold; docs/guide/c-api.md is its manual. Made by cbindgen from ../src, so edit that:
//
//     cbindgen --config crates/capi/cbindgen.toml --output crates/capi/include/mirfold.h crates/capi/src/lib.rs
//
// A call that can fail returns NULL, or else an error that the caller frees. Its results go to its last parameters,
// and are written only if it succeeds. Strings are UTF-8 and end in a NUL. A pointer to `const` that a call returns
// belongs to the handle that it came from. Any number of threads may share a handle in calls that take it as `const`.

#ifndef MIRFOLD_H
#define MIRFOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In place of an id, says that there is none.
#define MIRFOLD_NONE 4294967295

// What an edit does to its `subject`. Classes and contents are read from the function.
enum MirfoldEditKind
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
  // The register is new. These come in the order of their numbers.
  MIRFOLD_EDIT_KIND_ADD_REGISTER,
  // The register has another class.
  MIRFOLD_EDIT_KIND_SET_CLASS,
  // The instruction is new, or has moved. It goes into `block`, behind the instruction `after` or at the start.
  MIRFOLD_EDIT_KIND_INSERT,
  // The instruction has another opcode, other flags or other operands. Its memory operands stay. If only some
  // operands differ, `after` has a bit for the position of each.
  MIRFOLD_EDIT_KIND_CHANGE,
  // The instruction is gone.
  MIRFOLD_EDIT_KIND_REMOVE,
  // The block is no longer a successor of `block`.
  MIRFOLD_EDIT_KIND_REMOVE_EDGE,
  // The block is gone. Earlier edits have removed its instructions and its edges.
  MIRFOLD_EDIT_KIND_REMOVE_BLOCK,
  // The edge from `block` to the block leads to the block `after` instead, with the same probability.
  MIRFOLD_EDIT_KIND_REDIRECT_EDGE,
};
#ifndef __cplusplus
typedef uint32_t MirfoldEditKind;
#endif // __cplusplus

// What sort of fault an error is. Later versions may add kinds.
enum MirfoldErrorKind
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
  // The text is no MIR for the target, or is past a limit.
  MIRFOLD_ERROR_KIND_SYNTAX,
  // The function is not in SSA form.
  MIRFOLD_ERROR_KIND_NOT_SSA,
  // The function breaks another rule of the verifier, or has an operand that cannot be made legal.
  MIRFOLD_ERROR_KIND_ILLEGAL,
  // A pointer is NULL, or the call named something that the function or the target lacks.
  MIRFOLD_ERROR_KIND_INVALID_ARGUMENT,
  // Rules of the tables rewrite an instruction without end.
  MIRFOLD_ERROR_KIND_ENDLESS_RULE,
  // A table file is malformed.
  MIRFOLD_ERROR_KIND_TABLE,
  // The architecture has no such CPU or feature.
  MIRFOLD_ERROR_KIND_TARGET,
  // The interpreter found that the passes changed what the function does.
  MIRFOLD_ERROR_KIND_DIFFERENT,
  // A fault in mirfold. The handles that the call could change are good only to be freed.
  MIRFOLD_ERROR_KIND_INTERNAL,
};
#ifndef __cplusplus
typedef uint32_t MirfoldErrorKind;
#endif // __cplusplus

// What holds the value that a register had.
enum MirfoldFateKind
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
  // The register itself, which still computes it.
  MIRFOLD_FATE_KIND_KEPT,
  // The number `value`.
  MIRFOLD_FATE_KIND_CONSTANT,
  // The register `value`, from the bit `offset` on.
  MIRFOLD_FATE_KIND_REGISTER,
  // Nothing.
  MIRFOLD_FATE_KIND_GONE,
};
#ifndef __cplusplus
typedef uint32_t MirfoldFateKind;
#endif // __cplusplus

// What a remark is about. Later versions may add kinds.
enum MirfoldRemarkKind
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
  // An instruction was illegal in the input, and was left alone.
  MIRFOLD_REMARK_KIND_WARNING,
  // A rewrite by the rules in `name`. Its `text` has a line for each instruction, after `- ` or `+ `.
  MIRFOLD_REMARK_KIND_REWRITE,
  // A register stays, for a reason whose code is `name`.
  MIRFOLD_REMARK_KIND_LEFTOVER,
  // The rule `name` fired `count` times.
  MIRFOLD_REMARK_KIND_COUNT,
  // The interpreter found no difference, but could not decide.
  MIRFOLD_REMARK_KIND_UNDECIDED,
};
#ifndef __cplusplus
typedef uint32_t MirfoldRemarkKind;
#endif // __cplusplus

// The opcodes, registers and CPUs of an architecture.
typedef struct MirfoldArchitecture MirfoldArchitecture;

// A function that is being built. Registers, blocks, instructions and stack objects are each numbered from 0, in the
// order in which they are added. A call that fails leaves the instructions as they were.
typedef struct MirfoldBuilder MirfoldBuilder;

// Why a call failed.
typedef struct MirfoldError MirfoldError;

// The IR module and the functions of a `.mir` file.
typedef struct MirfoldFile MirfoldFile;

// A machine function for one target, which it keeps alive.
typedef struct MirfoldFunction MirfoldFunction;

// What a run did.
typedef struct MirfoldReport MirfoldReport;

// One CPU of an architecture, which it keeps alive.
typedef struct MirfoldTarget MirfoldTarget;

// An edge to a successor.
typedef struct MirfoldEdge {
  uint32_t block;
  // How likely it is, beside the block's other edges.
  uint32_t weight;
} MirfoldEdge;

// What an operand is, and so what its `value` holds.
typedef uint8_t MirfoldOperandKind;

// The flags of a register operand, as in a `.mir` file.
typedef uint8_t MirfoldRegisterFlags;

// An operand. The fields between `kind` and `value` are for registers, and 0 says "none" in each.
typedef struct MirfoldOperand {
  MirfoldOperandKind kind;
  MirfoldRegisterFlags flags;
  // One more than the position of the result that has to get the same register.
  uint16_t tie;
  uint32_t subregister;
  int64_t value;
} MirfoldOperand;

// An instruction without its operands.
typedef struct MirfoldInstruction {
  uint32_t opcode;
  // Ids from `MIRFOLD_TABLE_FLAGS`, joined by `|`.
  uint32_t flags;
  // Any number by which the host knows it, or 0. Errors and remarks give it as their line, and an instruction that a
  // pass inserts has that of the one that it serves.
  uint32_t line;
} MirfoldInstruction;

// How an access is ordered among those of other threads, as in LLVM IR.
typedef uint8_t MirfoldOrdering;

// One access that an instruction makes. A load is removable only if it has one, and none is volatile or ordered.
typedef struct MirfoldMemoryOperand {
  bool loads;
  bool stores;
  bool is_volatile;
  MirfoldOrdering ordering;
  // 0 if the size is unknown.
  uint32_t bytes;
  uint32_t address_space;
} MirfoldMemoryOperand;

// The most 32-bit registers of each bank that are live at once.
typedef struct MirfoldPressure {
  // `MIRFOLD_NONE` for the whole function.
  uint32_t block;
  uint32_t scalar;
  uint32_t vector;
  uint32_t accumulator;
} MirfoldPressure;

// One step from the function as it was to the function as it is. A field that it has no use for is `MIRFOLD_NONE`.
typedef struct MirfoldEdit {
  MirfoldEditKind kind;
  uint32_t subject;
  uint32_t block;
  uint32_t after;
} MirfoldEdit;

typedef struct MirfoldRemark {
  MirfoldRemarkKind kind;
  // That of the instruction, or 0.
  size_t line;
  size_t count;
  const char *name;
  const char *text;
} MirfoldRemark;

// What a run does besides its passes.
typedef uint32_t MirfoldRunFlags;

// The means to see passes work, and to bisect them. With 0 in every field they do nothing.
typedef struct MirfoldOptions {
  MirfoldRunFlags flags;
  size_t max_rewrites;
  // Names of rules, with commas between them, or NULL.
  const char *disabled_rules;
} MirfoldOptions;

// A table in YAML.
typedef struct MirfoldTableFile {
  // For messages.
  const char *name;
  const char *text;
} MirfoldTableFile;

// A kind of name. Ids hold for every CPU of an architecture.
typedef uint32_t MirfoldTable;

typedef struct MirfoldFate {
  MirfoldFateKind kind;
  uint32_t offset;
  int64_t value;
} MirfoldFate;

// Where an instruction is.
typedef struct MirfoldPlace {
  uint32_t block;
  uint32_t instruction;
} MirfoldPlace;

// The register's number.
#define MIRFOLD_OPERAND_VIRTUAL 0

// The register's id, or 0 for `$noreg`.
#define MIRFOLD_OPERAND_PHYSICAL 1

// An integer, or the bits of a float.
#define MIRFOLD_OPERAND_NUMBER 2

// The N of `%stack.N`.
#define MIRFOLD_OPERAND_STACK_OBJECT 3

// The N of `%fixed-stack.N`.
#define MIRFOLD_OPERAND_FIXED_STACK_OBJECT 4

// An id from `mirfold_builder_add_global`.
#define MIRFOLD_OPERAND_GLOBAL 5

// The block's number.
#define MIRFOLD_OPERAND_BLOCK 6

// The id of a subregister index, as `REG_SEQUENCE` takes them.
#define MIRFOLD_OPERAND_SUBREGISTER 7

// An id from `mirfold_builder_add_text`.
#define MIRFOLD_OPERAND_TEXT 8

#define MIRFOLD_REGISTER_DEF 1

#define MIRFOLD_REGISTER_IMPLICIT 2

#define MIRFOLD_REGISTER_INTERNAL 4

#define MIRFOLD_REGISTER_DEAD 8

#define MIRFOLD_REGISTER_KILLED 16

#define MIRFOLD_REGISTER_UNDEF 32

#define MIRFOLD_REGISTER_EARLY_CLOBBER 64

#define MIRFOLD_REGISTER_RENAMABLE 128

#define MIRFOLD_ORDERING_NOT_ATOMIC 0

#define MIRFOLD_ORDERING_UNORDERED 1

#define MIRFOLD_ORDERING_MONOTONIC 2

#define MIRFOLD_ORDERING_ACQUIRE 3

#define MIRFOLD_ORDERING_RELEASE 4

#define MIRFOLD_ORDERING_ACQUIRE_RELEASE 5

#define MIRFOLD_ORDERING_SEQUENTIALLY_CONSISTENT 6

// It reads memory that is always there and never changes, so it is neither atomic nor ordered against any store.
#define MIRFOLD_ORDERING_CONSTANT 7

// Gives a remark for each rewrite.
#define MIRFOLD_RUN_TRACE 1

// Gives a remark for each constant or copy that stays, and for each rewrite that matched and was refused.
#define MIRFOLD_RUN_EXPLAIN 2

// Gives a remark for each rule that fired.
#define MIRFOLD_RUN_COUNT 4

// Runs the function on the interpreter before and after. A difference is an error.
#define MIRFOLD_RUN_CHECK 8

// Stops after `max_rewrites` rewrites.
#define MIRFOLD_RUN_LIMIT 16

// Takes the registers of the input to fit their instructions, and so judges only those that have a constant source.
#define MIRFOLD_RUN_TRUST 32

// Such as `V_ADD_U32_e64`.
#define MIRFOLD_TABLE_OPCODES 0

// Such as `vgpr_32`.
#define MIRFOLD_TABLE_CLASSES 1

// Such as `sub0`. None has the id 0.
#define MIRFOLD_TABLE_SUBREGISTERS 2

// Such as `vgpr0_vgpr1`. None has the id 0.
#define MIRFOLD_TABLE_REGISTERS 3

// Such as `nsz`, `starts-bundle` and `in-bundle`. Each id is one bit, and has no way back to its name.
#define MIRFOLD_TABLE_FLAGS 4

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as `0.1.0`.
const char *mirfold_version(void);

// Frees a string that a call gave as `char *`.
void mirfold_string_free(char *string);

// Starts a function that has only its entry, which is block 0.
struct MirfoldError *mirfold_builder_new(const struct MirfoldTarget *target,
                                         const char *name,
                                         struct MirfoldBuilder **builder);

// Turns off a setting of the floating-point mode, all of which start on: `ieee`, `dx10-clamp`, `fp32-input-denormals`,
// `fp32-output-denormals`, `fp64-fp16-input-denormals` or `fp64-fp16-output-denormals`.
struct MirfoldError *mirfold_builder_turn_off(struct MirfoldBuilder *builder, const char *setting);

// Says whether the function is an entry point: a kernel or a shader, which nothing calls. Without this call, it counts
// as one if every way out of it ends the program.
struct MirfoldError *mirfold_builder_set_entry_point(struct MirfoldBuilder *builder, bool is_entry_point);

// Gives the function's string attributes of LLVM IR. `strings` has `count` items, which are a name and its value in
// turn. Attributes that no pass asks for are passed over. Without this call, a shader's results are taken to be needed
// in whole quads.
struct MirfoldError *mirfold_builder_set_attributes(struct MirfoldBuilder *builder,
                                                    const char *const *strings,
                                                    size_t count);

// Names the physical register that holds the buffer resource of the stack.
struct MirfoldError *mirfold_builder_set_scratch_resource(struct MirfoldBuilder *builder, uint32_t physical);

// Adds a virtual register. With `MIRFOLD_NONE` for its class it is generic, and is left alone.
struct MirfoldError *mirfold_builder_add_register(struct MirfoldBuilder *builder, uint32_t class_id, uint32_t *number);

// Adds a register for each of the classes, and makes room for so many instructions. That saves time in a large function.
struct MirfoldError *mirfold_builder_add_registers(struct MirfoldBuilder *builder,
                                                   const uint32_t *class_ids,
                                                   size_t count,
                                                   uint32_t expected_instructions);

// Gives a register a flag of the target's, such as `WWM_REG`. No pass looks through such a register.
struct MirfoldError *mirfold_builder_set_register_flag(struct MirfoldBuilder *builder,
                                                       uint32_t number,
                                                       const char *flag);

// Declares a physical register that holds an argument. The virtual register that receives it is tracked, and may be
// `MIRFOLD_NONE`.
struct MirfoldError *mirfold_builder_add_argument(struct MirfoldBuilder *builder, uint32_t physical, uint32_t receiver);

// Adds an empty block at the end of the layout.
struct MirfoldError *mirfold_builder_add_block(struct MirfoldBuilder *builder, uint32_t *block);

// Declares that a physical register carries a value into a block.
struct MirfoldError *mirfold_builder_add_live_in(struct MirfoldBuilder *builder, uint32_t block, uint32_t physical);

// Without this call, a block's successors are those that it names, and the next block if control can run into it.
struct MirfoldError *mirfold_builder_set_successors(struct MirfoldBuilder *builder,
                                                    uint32_t block,
                                                    const struct MirfoldEdge *edges,
                                                    size_t edge_count);

// Says that something outside the function's instructions refers to a block, so that no pass removes it.
struct MirfoldError *mirfold_builder_set_address_taken(struct MirfoldBuilder *builder, uint32_t block);

// Says that inline assembly may jump to a block, so that no pass removes it.
struct MirfoldError *mirfold_builder_set_asm_goto_target(struct MirfoldBuilder *builder, uint32_t block);

// Gives the start of a block an alignment, in bytes.
struct MirfoldError *mirfold_builder_set_block_alignment(struct MirfoldBuilder *builder,
                                                         uint32_t block,
                                                         uint32_t alignment);

// Adds the next `%stack.N`. Both numbers count bytes.
struct MirfoldError *mirfold_builder_add_stack_object(struct MirfoldBuilder *builder,
                                                      uint32_t size,
                                                      uint32_t alignment);

// Adds the next `%fixed-stack.N`.
struct MirfoldError *mirfold_builder_add_fixed_stack_object(struct MirfoldBuilder *builder,
                                                            uint32_t size,
                                                            int64_t offset);

// The operand for a global's address plus an offset. `target_flags` is empty or says how it is relocated.
struct MirfoldError *mirfold_builder_add_global(struct MirfoldBuilder *builder,
                                                const char *name,
                                                int64_t offset,
                                                const char *target_flags,
                                                struct MirfoldOperand *operand);

// An operand of a kind that no pass looks into, such as a register mask, a symbol or metadata. It is printed as
// `printed`. Each call gives a new id, by which the host can find its own operand again.
struct MirfoldError *mirfold_builder_add_text(struct MirfoldBuilder *builder,
                                              const char *printed,
                                              struct MirfoldOperand *operand);

// Adds an instruction at the end of a block, as it is given: explicit results, explicit sources, then all the implicit
// operands, with their dead flags.
struct MirfoldError *mirfold_builder_append(struct MirfoldBuilder *builder,
                                            uint32_t block,
                                            struct MirfoldInstruction instruction,
                                            const struct MirfoldOperand *operands,
                                            size_t operand_count,
                                            const struct MirfoldMemoryOperand *memory_operands,
                                            size_t memory_operand_count);

// Gives an instruction the number by which debug instructions may name its results.
struct MirfoldError *mirfold_builder_set_debug_number(struct MirfoldBuilder *builder,
                                                      uint32_t instruction,
                                                      uint32_t number);

// Gives the function, if it is in SSA form. It frees the builder either way.
struct MirfoldError *mirfold_builder_finish(struct MirfoldBuilder *builder, struct MirfoldFunction **function);

// The same for a function that goes straight to `mirfold_function_run`, whose passes check SSA form themselves.
struct MirfoldError *mirfold_builder_finish_for_pass(struct MirfoldBuilder *builder, struct MirfoldFunction **function);

void mirfold_builder_free(struct MirfoldBuilder *builder);

MirfoldErrorKind mirfold_error_kind(const struct MirfoldError *error);

// The cause, without the line.
const char *mirfold_error_message(const struct MirfoldError *error);

// The line of the text, or the one that the instruction was built with; 0 if there is none.
size_t mirfold_error_line(const struct MirfoldError *error);

// Like every call that frees, it accepts NULL.
void mirfold_error_free(struct MirfoldError *error);

// Reads the text of a file. As in llc, a CPU that a function's IR attributes name wins over `target`.
struct MirfoldError *mirfold_file_parse(const struct MirfoldTarget *target, const char *mir, struct MirfoldFile **file);

// The document with the IR module, which goes before the printed functions. It may be empty.
const char *mirfold_file_module(const struct MirfoldFile *file);

size_t mirfold_file_function_count(const struct MirfoldFile *file);

// A copy of one function, which the caller frees.
struct MirfoldError *mirfold_file_function(const struct MirfoldFile *file,
                                           size_t index,
                                           struct MirfoldFunction **function);

void mirfold_file_free(struct MirfoldFile *file);

// Its document in a `.mir` file, for `mirfold_string_free`.
struct MirfoldError *mirfold_function_print(const struct MirfoldFunction *function, char **mir);

// Gives the function's first fault, if it has one.
struct MirfoldError *mirfold_function_verify(const struct MirfoldFunction *function);

// Lists the pressure of the whole function, and then that of each block. Like every call with a `capacity`, it writes
// no more than so many items, and gives the `count` of all.
struct MirfoldError *mirfold_function_pressure(const struct MirfoldFunction *function,
                                               struct MirfoldPressure *pressures,
                                               size_t capacity,
                                               size_t *count);

void mirfold_function_free(struct MirfoldFunction *function);

// How many rewrites there were.
size_t mirfold_report_rewrites(const struct MirfoldReport *report);

// The edits, in an order in which a host can make them.
const struct MirfoldEdit *mirfold_report_edits(const struct MirfoldReport *report, size_t *count);

// The remarks. Rewrites come in the order in which they were made.
const struct MirfoldRemark *mirfold_report_remarks(const struct MirfoldReport *report, size_t *count);

void mirfold_report_free(struct MirfoldReport *report);

// Runs passes in order, such as `si-fold-operands` or `regalloc-prepass`, whose names have commas between them.
// `options` may be NULL. After an error the function is as it was.
struct MirfoldError *mirfold_function_run(struct MirfoldFunction *function,
                                          const char *passes,
                                          const struct MirfoldOptions *options,
                                          struct MirfoldReport **report);

// Refuses the names of passes and of disabled rules that `mirfold_function_run` would refuse. Either may be NULL.
struct MirfoldError *mirfold_target_check_names(const struct MirfoldTarget *target,
                                                const char *passes,
                                                const char *disabled_rules);

// The built-in tables: every amdgcn CPU of LLVM 22.
struct MirfoldError *mirfold_architecture_amdgpu(struct MirfoldArchitecture **architecture);

// The built-in tables of LLVM 19, 21 or 22.
struct MirfoldError *mirfold_architecture_amdgpu_of_llvm(uint32_t version, struct MirfoldArchitecture **architecture);

// The tables that `tools/dump-tables.sh` has written into the directory.
struct MirfoldError *mirfold_architecture_from_llvm_dump(const char *directory,
                                                         struct MirfoldArchitecture **architecture);

// The architecture that the files describe, on top of `base` unless that is NULL.
struct MirfoldError *mirfold_architecture_load(const struct MirfoldArchitecture *base,
                                               const struct MirfoldTableFile *files,
                                               size_t file_count,
                                               struct MirfoldArchitecture **architecture);

bool mirfold_architecture_has_feature(const struct MirfoldArchitecture *architecture, const char *name);

void mirfold_architecture_free(struct MirfoldArchitecture *architecture);

// Chooses a CPU by its name or a target id, or with an empty name the default one. `features` is written as llc's `-mattr`.
struct MirfoldError *mirfold_target_new(const struct MirfoldArchitecture *architecture,
                                        const char *cpu,
                                        const char *features,
                                        struct MirfoldTarget **target);

// The id of a name, or `MIRFOLD_NONE`.
uint32_t mirfold_target_find(const struct MirfoldTarget *target, MirfoldTable table, const char *name);

// The name that has an id, for `mirfold_string_free`.
struct MirfoldError *mirfold_target_name(const struct MirfoldTarget *target,
                                         MirfoldTable table,
                                         uint32_t id,
                                         char **name);

void mirfold_target_free(struct MirfoldTarget *target);

// The number of the register that the function's text wrote as `name`, such as `%3`, or `MIRFOLD_NONE`.
uint32_t mirfold_function_find_register(const struct MirfoldFunction *function, const char *name);

// From now on, no pass removes the register's definition, or changes its value or its bank.
struct MirfoldError *mirfold_function_track(struct MirfoldFunction *function, uint32_t number);

// Moves a constant into a new, tracked register, at the start of the entry block.
struct MirfoldError *mirfold_function_track_constant(struct MirfoldFunction *function,
                                                     uint32_t class_id,
                                                     int64_t value,
                                                     uint32_t *number);

// Says what became of each of the first `count` registers, tracked or not.
struct MirfoldError *mirfold_function_fates(const struct MirfoldFunction *function,
                                            struct MirfoldFate *fates,
                                            uint32_t count);

// Lists every instruction, in layout order.
struct MirfoldError *mirfold_function_layout(const struct MirfoldFunction *function,
                                             struct MirfoldPlace *places,
                                             size_t capacity,
                                             size_t *count);

// Gives an instruction, and lists its operands. It is an error if a pass has removed it.
struct MirfoldError *mirfold_function_instruction(const struct MirfoldFunction *function,
                                                  uint32_t id,
                                                  struct MirfoldInstruction *instruction,
                                                  struct MirfoldOperand *operands,
                                                  size_t capacity,
                                                  size_t *count);

// Gives one operand of an instruction.
struct MirfoldError *mirfold_function_operand(const struct MirfoldFunction *function,
                                              uint32_t id,
                                              size_t position,
                                              struct MirfoldOperand *operand);

// The id of a register's class. It is `MIRFOLD_NONE` for a generic register, and for one that the function lacks.
uint32_t mirfold_function_class(const struct MirfoldFunction *function, uint32_t number);

// How a `.mir` file writes a global or a text operand of the function, for `mirfold_string_free`.
struct MirfoldError *mirfold_function_symbol(const struct MirfoldFunction *function,
                                             struct MirfoldOperand operand,
                                             char **printed);

#ifdef __cplusplus
} // extern "C"
#endif // __cplusplus

#endif /* MIRFOLD_H */
