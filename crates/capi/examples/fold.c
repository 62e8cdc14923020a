// A host of mirfold's C API: it builds a function by ids, folds it, and follows the edits. Then it runs the prepass on
// a parsed function from several threads, and shows what errors look like. It fails if any result is not as expected.

#include "mirfold.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line) {
  if (!holds) {
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    exit(1);
  }
}

static void must(MirfoldError *error) {
  if (error) {
    fprintf(stderr, "error: %s\n", mirfold_error_message(error));
    exit(1);
  }
}

// Takes an error, and says whether it is of this kind and has these words.
static bool fails(MirfoldError *error, MirfoldErrorKind kind, const char *words) {
  bool is_so = error && mirfold_error_kind(error) == kind && strstr(mirfold_error_message(error), words);
  mirfold_error_free(error);
  return is_so;
}

static MirfoldOperand virtual_register(uint32_t number, MirfoldRegisterFlags flags) {
  return (MirfoldOperand){.kind = MIRFOLD_OPERAND_VIRTUAL, .flags = flags, .value = number};
}

static MirfoldOperand physical_register(const MirfoldTarget *target, const char *name, MirfoldRegisterFlags flags) {
  uint32_t id = mirfold_target_find(target, MIRFOLD_TABLE_REGISTERS, name);
  return (MirfoldOperand){.kind = MIRFOLD_OPERAND_PHYSICAL, .flags = flags, .value = id};
}

static MirfoldOperand number(int64_t value) { return (MirfoldOperand){.kind = MIRFOLD_OPERAND_NUMBER, .value = value}; }

static MirfoldInstruction instruction(const MirfoldTarget *target, const char *opcode) {
  return (MirfoldInstruction){.opcode = mirfold_target_find(target, MIRFOLD_TABLE_OPCODES, opcode)};
}

// Adds 7 to an argument.
static MirfoldFunction *build(const MirfoldTarget *target) {
  MirfoldBuilder *builder;
  must(mirfold_builder_new(target, "add_seven", &builder));
  uint32_t scalar = mirfold_target_find(target, MIRFOLD_TABLE_CLASSES, "sreg_32");
  uint32_t vector = mirfold_target_find(target, MIRFOLD_TABLE_CLASSES, "vgpr_32");
  uint32_t x, seven, sum;
  must(mirfold_builder_add_register(builder, vector, &x));
  must(mirfold_builder_add_register(builder, scalar, &seven));
  must(mirfold_builder_add_register(builder, vector, &sum));
  MirfoldOperand argument = physical_register(target, "vgpr0", 0);
  must(mirfold_builder_add_live_in(builder, 0, argument.value));

  MirfoldOperand copy[] = {virtual_register(x, MIRFOLD_REGISTER_DEF), argument};
  MirfoldOperand move[] = {virtual_register(seven, MIRFOLD_REGISTER_DEF), number(7)};
  MirfoldOperand add[] = {virtual_register(sum, MIRFOLD_REGISTER_DEF), virtual_register(seven, 0),
                          virtual_register(x, 0), number(0),
                          physical_register(target, "exec", MIRFOLD_REGISTER_IMPLICIT)};
  MirfoldOperand end[] = {number(0), virtual_register(sum, MIRFOLD_REGISTER_IMPLICIT)};
  must(mirfold_builder_append(builder, 0, instruction(target, "COPY"), copy, COUNT(copy), NULL, 0));
  must(mirfold_builder_append(builder, 0, instruction(target, "S_MOV_B32"), move, COUNT(move), NULL, 0));
  must(mirfold_builder_append(builder, 0, instruction(target, "V_ADD_U32_e64"), add, COUNT(add), NULL, 0));
  must(mirfold_builder_append(builder, 0, instruction(target, "S_ENDPGM"), end, COUNT(end), NULL, 0));

  MirfoldFunction *function;
  must(mirfold_builder_finish(builder, &function));
  return function;
}

static void fold_and_follow_the_edits(const MirfoldTarget *target) {
  MirfoldFunction *function = build(target);
  MirfoldOptions options = {.flags = MIRFOLD_RUN_TRACE | MIRFOLD_RUN_CHECK};
  MirfoldReport *report;
  must(mirfold_function_run(function, "si-fold-operands", &options, &report));
  must(mirfold_function_verify(function));

  // The addition, which was the third instruction, has the 7 now, and the move is gone.
  size_t count;
  const MirfoldEdit *edits = mirfold_report_edits(report, &count);
  EXPECT(count == 2 && edits[0].kind == MIRFOLD_EDIT_KIND_CHANGE && edits[0].subject == 2);
  EXPECT(edits[1].kind == MIRFOLD_EDIT_KIND_REMOVE && edits[1].subject == 1);
  MirfoldInstruction changed;
  MirfoldOperand operands[2];
  must(mirfold_function_instruction(function, edits[0].subject, &changed, operands, COUNT(operands), &count));
  EXPECT(count == 5 && operands[1].kind == MIRFOLD_OPERAND_NUMBER && operands[1].value == 7);
  char *name;
  must(mirfold_target_name(target, MIRFOLD_TABLE_OPCODES, changed.opcode, &name));
  EXPECT(strcmp(name, "V_ADD_U32_e64") == 0);
  mirfold_string_free(name);
  MirfoldPlace places[3];
  must(mirfold_function_layout(function, places, COUNT(places), &count));
  EXPECT(count == 3 && places[1].instruction == 2);

  const MirfoldRemark *remarks = mirfold_report_remarks(report, &count);
  EXPECT(count == mirfold_report_rewrites(report) && strcmp(remarks[0].name, "inline-constant") == 0);
  for (size_t index = 0; index < count; index++)
    printf("%s\n%s\n", remarks[index].name, remarks[index].text);

  char *mir;
  must(mirfold_function_print(function, &mir));
  fputs(mir, stdout);
  mirfold_string_free(mir);
  mirfold_report_free(report);
  mirfold_function_free(function);
}

static const char Scale[] = "name: scale\n"
                            "body: |\n"
                            "  bb.0:\n"
                            "    %0:vgpr_32 = COPY $vgpr0\n"
                            "    %1:vgpr_32 = V_MOV_B32_e32 9, implicit $exec\n"
                            "    %2:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @table + 4\n"
                            "    %3:vgpr_32 = V_MUL_LO_U32_e64 %0, %1, implicit $exec\n"
                            "    S_ENDPGM 0, implicit %3\n";

// The threads share the file, and each has a function of its own.
static void *run_the_prepass(void *file) {
  MirfoldFunction *function;
  must(mirfold_file_function(file, 0, &function));
  uint32_t nine = mirfold_function_find_register(function, "%1"), stride;
  uint32_t address = mirfold_function_find_register(function, "%2");
  must(mirfold_function_track(function, address));
  must(mirfold_function_track_constant(function, mirfold_function_class(function, address), 4096, &stride));

  MirfoldPressure before, after;
  MirfoldReport *report;
  size_t count;
  must(mirfold_function_pressure(function, &before, 1, &count));
  must(mirfold_function_run(function, "regalloc-prepass", NULL, &report));
  must(mirfold_function_pressure(function, &after, 1, &count));
  EXPECT(count == 2 && before.vector == 2 && after.vector == 1);

  MirfoldFate fates[5];
  must(mirfold_function_fates(function, fates, COUNT(fates)));
  EXPECT(fates[nine].kind == MIRFOLD_FATE_KIND_CONSTANT && fates[nine].value == 9);
  EXPECT(fates[address].kind == MIRFOLD_FATE_KIND_KEPT && fates[stride].value == 4096);

  MirfoldInstruction move;
  MirfoldOperand operands[2];
  char *symbol;
  must(mirfold_function_instruction(function, 2, &move, operands, COUNT(operands), &count));
  must(mirfold_function_symbol(function, operands[1], &symbol));
  EXPECT(move.line == 6 && strcmp(symbol, "target-flags(amdgpu-abs32-lo) @table + 4") == 0);
  mirfold_string_free(symbol);
  mirfold_report_free(report);
  mirfold_function_free(function);
  return NULL;
}

static void work_on_threads(const MirfoldTarget *target) {
  MirfoldFile *file;
  must(mirfold_file_parse(target, Scale, &file));
  EXPECT(mirfold_file_function_count(file) == 1 && strcmp(mirfold_file_module(file), "") == 0);
  pthread_t threads[4];
  for (size_t index = 0; index < COUNT(threads); index++)
    EXPECT(pthread_create(&threads[index], NULL, run_the_prepass, file) == 0);
  for (size_t index = 0; index < COUNT(threads); index++)
    EXPECT(pthread_join(threads[index], NULL) == 0);
  mirfold_file_free(file);
}

static void meet_errors(const MirfoldArchitecture *architecture, const MirfoldTarget *target) {
  MirfoldTarget *other;
  EXPECT(fails(mirfold_target_new(architecture, "gfx1", "", &other), MIRFOLD_ERROR_KIND_TARGET, "gfx1"));
  EXPECT(fails(mirfold_target_new(NULL, "gfx900", "", &other), MIRFOLD_ERROR_KIND_INVALID_ARGUMENT, "NULL"));
  MirfoldArchitecture *extended;
  MirfoldTableFile table = {"bad.yaml", "format: ["};
  EXPECT(fails(mirfold_architecture_load(architecture, &table, 1, &extended), MIRFOLD_ERROR_KIND_TABLE, "bad.yaml"));

  MirfoldFile *file;
  MirfoldError *error = mirfold_file_parse(target, "name: f\nbody: |\n  bb.0:\n    S_MOVE\n", &file);
  EXPECT(mirfold_error_line(error) == 4 && fails(error, MIRFOLD_ERROR_KIND_SYNTAX, "S_MOVE"));

  // Every kind of operand but a number has an id, and a wrong one is refused.
  MirfoldBuilder *builder;
  must(mirfold_builder_new(target, "wrong", &builder));
  const int64_t wrong_ids[] = {-1, 9999, 0x7FFF0001, MIRFOLD_NONE, INT64_MAX};
  for (MirfoldOperandKind kind = 0; kind <= MIRFOLD_OPERAND_TEXT + 1; kind++) {
    for (size_t index = 0; index < COUNT(wrong_ids) && kind != MIRFOLD_OPERAND_NUMBER; index++) {
      MirfoldOperand operand = {.kind = kind, .value = wrong_ids[index]};
      error = mirfold_builder_append(builder, 0, instruction(target, "INLINEASM"), &operand, 1, NULL, 0);
      EXPECT(fails(error, MIRFOLD_ERROR_KIND_INVALID_ARGUMENT, ""));
    }
  }
  error = mirfold_builder_append(builder, 0, instruction(target, "S_MOVE"), NULL, 0, NULL, 0);
  EXPECT(fails(error, MIRFOLD_ERROR_KIND_INVALID_ARGUMENT, "no opcode"));

  uint32_t unset;
  must(mirfold_builder_add_register(builder, MIRFOLD_NONE, &unset));
  MirfoldOperand end[] = {number(0), virtual_register(unset, MIRFOLD_REGISTER_IMPLICIT)};
  must(mirfold_builder_append(builder, 0, instruction(target, "S_ENDPGM"), end, COUNT(end), NULL, 0));
  MirfoldFunction *function;
  EXPECT(fails(mirfold_builder_finish(builder, &function), MIRFOLD_ERROR_KIND_NOT_SSA, "%0 is never defined"));
}

int main(void) {
  MirfoldArchitecture *architecture;
  MirfoldTarget *target;
  printf("mirfold %s\n", mirfold_version());
  must(mirfold_architecture_amdgpu_of_llvm(22, &architecture));
  must(mirfold_target_new(architecture, "gfx900:xnack-", "", &target));
  fold_and_follow_the_edits(target);
  work_on_threads(target);
  meet_errors(architecture, target);
  mirfold_target_free(target);
  mirfold_architecture_free(architecture);
  return 0;
}
