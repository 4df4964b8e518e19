/* Working out a formula from its inputs. */
#include "lib/judge/formula_entry.h"

static struct outcome outcome_of(struct real value)
{
    return (struct outcome){value, value.undefined ? "it is not a number, or is too large" : NULL};
}

static struct outcome result_of(const struct entry *entry)
{
    return entry->bindings[entry->nodes.count - 1].outcome;
}

static struct outcome evaluate_node(const struct entry *entry, size_t position)
{
    const struct node *node = &entry->nodes.at[position];
    const struct binding *binding = &entry->bindings[position];
    unsigned operands = operand_count(node->operation);

    if (binding->reference)
        return result_of(binding->reference);
    if (binding->input)
        return node->operation == OP_SOURCE_COUNT ? outcome_of(real_of(binding->input->sources))
                                                  : binding->input->outcome;
    if (!operands)
        return outcome_of(node->number);

    struct outcome a = entry->bindings[node->operands[0]].outcome;
    struct outcome b = entry->bindings[node->operands[operands > 1]].outcome;

    if (node->operation == OP_IF)
        return b.missing ? b : b.value.digits ? a : entry->bindings[node->operands[2]].outcome;
    if (a.missing || b.missing)
        return a.missing ? a : b;
    if ((node->operation == OP_DIVIDE || node->operation == OP_REMAINDER) && !b.value.digits)
        return entry->formula.metric->share && !a.value.digits
                   ? a
                   : (struct outcome){.missing = "it divides by zero"};
    return outcome_of(operation_apply(node->operation, a.value, b.value));
}

struct outcome formula_evaluate(const struct formula *formula)
{
    const struct entry *entry = (const struct entry *)formula;

    vec_for_each (step, &entry->steps) {
        for (size_t i = 0; i < (*step)->nodes.count; i++) {
            if ((*step)->bindings[i].needed)
                (*step)->bindings[i].outcome = evaluate_node(*step, i);
        }
    }

    struct outcome result = result_of(entry);
    return result.missing ? result
                          : outcome_of(real_multiply(result.value, formula->metric->scale));
}
