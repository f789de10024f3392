#include "base/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PENDING 64

/* Operators that wait for their right side: those of the text, and these. */
enum {
	NEGATE = 'n',
	OPEN_MIN = 'm',
	OPEN_MAX = 'M',
	MIN = '<',
	MAX = '>'
};

struct evaluation {
	const char *at;
	struct pts_variables variables;
	struct {
		char operation;
		double left;
	} pending[MAX_PENDING];
	size_t depth;
	struct pts_result result; /* The latest operand. */
};

size_t pts_formula_word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_:.@", text[length])))
		length++;
	return length;
}

const struct pts_variable *pts_formula_variable_at(const char *text, struct pts_variables variables)
{
	const struct pts_variable *best = NULL;
	size_t longest = 0;

	for (size_t i = 0; i < variables.count; i++) {
		size_t length = strlen(variables.items[i].name);

		if (length > longest && !strncasecmp(text, variables.items[i].name, length) &&
		    !pts_formula_word_length(text + length)) {
			best = &variables.items[i];
			longest = length;
		}
	}
	return best;
}

/* 0 for what opens a bracket. */
static int precedence(char operation)
{
	return operation == NEGATE		      ? 3
	       : operation == '*' || operation == '/' ? 2
						      : operation == '+' || operation == '-';
}

static double apply(char operation, double left, double right)
{
	switch (operation) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right == 0 ? NAN : left / right;
	case NEGATE:
		return -right;
	case MIN:
		return isnan(left) || left < right ? left : right;
	case MAX:
		return isnan(left) || left > right ? left : right;
	default:
		return right;
	}
}

static void apply_latest(struct evaluation *state)
{
	state->depth--;
	state->result.value = apply(state->pending[state->depth].operation,
				    state->pending[state->depth].left, state->result.value);
}

/* Applies what binds at least so tightly, and returns the operation that then waits, or 0. */
static int settle(struct evaluation *state, int least)
{
	while (state->depth && precedence(state->pending[state->depth - 1].operation) >= least)
		apply_latest(state);
	return state->depth ? state->pending[state->depth - 1].operation : 0;
}

static int defer(struct evaluation *state, char operation, size_t length, struct pts_err *err)
{
	if (state->depth == MAX_PENDING)
		return pts_fail(err, -EINVAL, "the formula is nested too deeply");
	state->pending[state->depth].operation = operation;
	state->pending[state->depth++].left = state->result.value;
	state->at += length;
	return 0;
}

static int expected(const struct evaluation *state, const char *what, struct pts_err *err)
{
	if (!*state->at)
		return pts_fail(err, -EINVAL, "the formula ends where it needs %s", what);
	return pts_fail(err, -EINVAL, "the formula needs %s before \"%.40s\"", what, state->at);
}

/* Returns 1 after an operand, and 0 after a sign or bracket that precedes one. */
static int read_operand(struct evaluation *state, struct pts_err *err)
{
	const char *at = state->at;
	const struct pts_variable *variable = pts_formula_variable_at(at, state->variables);
	size_t length = pts_formula_word_length(at), bracket = length + strspn(at + length, " \t");
	char *end;

	if (length == 3 && at[bracket] == '(' && !strncasecmp(at, "min", length))
		return defer(state, OPEN_MIN, bracket + 1, err);
	if (length == 3 && at[bracket] == '(' && !strncasecmp(at, "max", length))
		return defer(state, OPEN_MAX, bracket + 1, err);
	if (variable) {
		state->result.value = variable->value;
		state->result.is_estimate |= variable->is_estimate;
		state->at += strlen(variable->name);
		return 1;
	}
	if (*at == '(' || *at == '-')
		return defer(state, *at == '(' ? '(' : NEGATE, 1, err);
	if (!length)
		return expected(state, "a name or a number", err);
	state->result.value = strtod(at, &end);
	if (end == at || isalpha((unsigned char)*at))
		return pts_fail(err, -EINVAL, "unknown name \"%.*s\" in the formula", (int)length,
				at);
	state->at = end;
	return 1;
}

/* Returns 1 after a closing bracket, which leaves an operand, and 0 after an operator. */
static int read_operator(struct evaluation *state, struct pts_err *err)
{
	char next = *state->at;

	if (strchr("+-*/", next)) {
		settle(state, precedence(next));
		return defer(state, next, 1, err);
	}
	int open = settle(state, 1);

	if (open == OPEN_MIN || open == OPEN_MAX) {
		if (next != ',')
			return expected(state, "a comma", err);
		state->depth--;
		return defer(state, open == OPEN_MIN ? MIN : MAX, 1, err);
	}
	if (next != ')' || !open)
		return expected(state, "one of + - * /", err);
	apply_latest(state);
	state->at++;
	return 1;
}

int pts_formula_evaluate(const char *text, struct pts_variables variables, struct pts_result *out,
			 struct pts_err *err)
{
	struct evaluation state = { text, variables };

	for (int has_operand = 0;;) {
		state.at += strspn(state.at, " \t");
		if (has_operand && !*state.at)
			break;
		has_operand = has_operand ? read_operator(&state, err) : read_operand(&state, err);
		if (has_operand < 0)
			return has_operand;
	}
	if (settle(&state, 1))
		return expected(&state, "a closing bracket", err);
	*out = state.result;
	return 0;
}
