/* DIMACS, SPL Conqueror's formats, and what all formats share. */
#include "tests/user/variability/model/model_text.h"

#define OPTION(name, rest)                                                                         \
	"<configurationOption><name>" name "</name>" rest "</configurationOption>\n"
#define OPTIONAL "<optional>True</optional>"
#define EXCLUDES(name) "<excludedOptions><options>" name "</options></excludedOptions>"
#define VM(binary, rest) "<vm>\n<binaryOptions>\n" binary "</binaryOptions>\n" rest "</vm>"
#define SECTION(name, content) "<" name ">" content "</" name ">"
#define AB OPTION("a", OPTIONAL) OPTION("b", "<parent>root</parent>" OPTIONAL)
#define STEPS(function) STEPS_OF("n", function)
#define STEPS_OF(name, function)                                                                   \
	SECTION("numericOptions", OPTION(name, "<minValue>1</minValue><maxValue>9</maxValue>"      \
					       "<stepFunction>" function "</stepFunction>"))
#define MIXED(attributes)                                                                          \
	SECTION("mixedConstraints", "<constraint " attributes ">a * n > 2</constraint>")
#define ELEMENT(id, optional, rest)                                                                \
	"<element id='" id "' name='f" id "' optional='" optional "'>" rest "</element>\n"
#define CHILD "<parentElement><id>1</id></parentElement>"
#define TIE(type, id)                                                                              \
	"<constraints><constraint type='" type "'><constraint_element><id>" id                     \
	"</id></constraint_element></constraint></constraints>"
#define PLM(type, optional)                                                                        \
	"<plm>" ELEMENT("2", optional, CHILD TIE(type, "3")) ELEMENT("3", optional, CHILD)         \
		ELEMENT("1", "true", "") "</plm>"
#define CNF "c a model\nc 1 a\nc 2$ b c\np cnf 3 2\n1 -2\n 0 2 3 0\n"

Test(feature_model, dimacs)
{
	struct feature_model *const model = model_of(CNF);

	cr_expect_str_eq(model->features[2].name, "x3");
	cr_expect_str_eq(model->constraints[0].text, "a | !b c");
	cr_expect_eq(model->constraints[1].line, 6);
	feature_model_free(model);
	expect_count(CNF, 4);
	expect_count("\uFEFFp\tcnf\t2 1\r\n\r\n1\t2 0\r\n%\r\n0\r\n", 3);
	expect_count("p cnf 1 1\n0\n", 0);
}

static void expect_names(const char *text, const char *const *names)
{
	struct feature_model *const model = model_of(text);

	for (size_t i = 0; i < model->feature_count; i++)
		cr_expect_str_eq(model->features[i].name, names[i]);
	feature_model_free(model);
}

Test(feature_model, dimacs_types_are_no_part_of_a_name)
{
	expect_names("c 1 SMP bool\nc 2 ARM\tchoice_bool\nc 3 MMU hidden_bool\nc 4 EXT4 tristate\n"
		     "c 5 FLAGS nonbool \"-a,b -c\"\nc 6 HZ number 250\nc 7 ROOT\np cnf 8 0\n",
		     (const char *[]){ "SMP", "ARM", "MMU", "EXT4", "FLAGS", "HZ", "ROOT", "x8" });
	expect_names("c 1 return bool\nc 2 return boolean\nc 3 ARCH=\"a,b\"\np cnf 3 0\n",
		     (const char *[]){ "return bool", "return boolean", "ARCH=\"a,b\"" });
}

Test(feature_model, dimacs_faults)
{
	expect_refusal("p cnf 2 2\n1 0\n", "m:1: 2 clauses are announced, but 1 follow");
	expect_refusal("p cnf 2 1\n1 2", "m:2: the last clause does not end");
	expect_refusal("p cnf 2 1\n1 -3 0", "m:2: '-3' is not a variable");
	expect_refusal("c\n1 0", "m:2: expected 'p cnf");
	expect_refusal("p cnf 100001 0", "limit of 100000 features");
	expect_refusal("p cnf 0 0", "no features");
}

Test(feature_model, vm_relations)
{
	expect_count(VM(AB, ""), 4);
	expect_count(VM(OPTION("a", EXCLUDES("b")) OPTION("b", EXCLUDES("a")), ""), 2);
	expect_count(VM(AB OPTION("c", OPTIONAL EXCLUDES("a | b")), ""), 5);
	expect_count(
		VM(AB OPTION("c", OPTIONAL SECTION("impliedOptions", SECTION("options", "a | b"))),
		   ""),
		7);
	expect_count(VM(AB OPTION("c", "<parent>a</parent>"), ""), 4);
	expect_count(VM(AB, SECTION("booleanConstraints", SECTION("constraint", "-a | !b"))), 3);
}

/* n * 2 gives 1, 2, 4 and 8, of which two are above 2. */
Test(feature_model, vm_numbers)
{
	expect_count(VM("", STEPS("n * 2")), 4);
	expect_count(VM("", STEPS("n + 2,5")), 4);
	expect_count(VM("", SECTION("numericOptions",
				    OPTION("n", OPTIONAL "<values>0;0,5; 7</values>"))),
		     4);
	expect_count(VM(AB, STEPS("n * 2") SECTION("nonBooleanConstraints",
						   SECTION("constraint", "a * n = 8"))),
		     10);
	expect_count(VM("", STEPS("n * 2")
				    SECTION("nonBooleanConstraints", SECTION("constraint", "n=8"))),
		     1);
	expect_count(VM(AB, STEPS("n * 2") MIXED("req='all'")), 12);
	expect_count(VM(AB, STEPS("n * 2") MIXED("req='none'")), 4);
	expect_count(VM(AB, STEPS("n * 2") MIXED("req='none' exprKind='neg'")), 12);
}

/* 1, 2, 4 and 8, whatever the option's name, and whether or not another is named n. */
Test(feature_model, n_in_a_step_function_is_the_option)
{
	expect_count(VM("", STEPS_OF("threads", "n * 2")), 4);
	expect_count(VM("", STEPS_OF("threads", "(n+threads)")), 4);
	expect_count(VM("", STEPS_OF("max-threads", "2 * max-threads")), 4);
	expect_count(VM(OPTION("n", OPTIONAL), STEPS_OF("threads", "n*2")), 8);
}

/* One switch that requires another leaves 3 of their 4 configurations. */
Test(feature_model, vm_constraints_take_any_name)
{
	static const char *const names[] = { "7",   "1,5", "2.5", "1e3", "no-asm", "c++",
					     "-O2", "x y", "a,z", "8x8", "f(x)",   "ip/tcp" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *const text = xasprintf(
			VM(OPTION("a", OPTIONAL) OPTION("%s", OPTIONAL),
			   SECTION("booleanConstraints", SECTION("constraint", "!%s | a"))),
			names[i], names[i]);

		expect_count(text, 3);
		free(text);
	}
	/* In arithmetic 2 is a number, so n is 4 or 8, and the option named 2 is free. */
	expect_count(VM(OPTION("2", OPTIONAL),
			STEPS("n * 2")
				SECTION("nonBooleanConstraints", SECTION("constraint", "n > 2"))),
		     4);
}

/* Each has one configuration without the parent. */
Test(feature_model, plm)
{
	expect_count(PLM("alternative", "false"), 3);
	expect_count(PLM("commulative", "false"), 4);
	expect_count(PLM("requires", "false"), 2);
	expect_count(PLM("requires", "true"), 4);
	expect_count(PLM("excludes", "true"), 4);
}

Test(feature_model, xml_faults)
{
	expect_refusal("<vm>\n<a>", "m:2: no element found");
	expect_refusal("<featureModel/>", "export the model as UVL");
	expect_refusal("<!DOCTYPE vm [<!ENTITY a 'b'>]><vm/>", "has declarations");
	expect_refusal(VM(OPTION("a", "<parent>z</parent>"), ""), "m:3: no feature is named 'z'");
	expect_refusal(VM(OPTION("a", "<parent>a</parent>"), ""),
		       "m:3: the parents of a form a circle");
	expect_refusal(VM(OPTION("a", "<optional>maybe</optional>"), ""),
		       "m:3: optional is 'maybe'");
	expect_refusal(VM("", STEPS("n")), "m:4: the step function leads from 1 to 1");
	expect_refusal(PLM("likes", "true"), "the type 'likes' is unknown");
	expect_refusal("<plm>" ELEMENT("2", "true", CHILD) "</plm>", "no element has the id '1'");
}

Test(feature_model, damage_gives_a_model_or_one_message)
{
	static const char *const sources[] = { DATABASE_UVL, CNF, PLM("alternative", "false"),
					       VM(AB, STEPS("n * 2") MIXED("req='all'")) };
	static const char bytes[] = "\0\t\n \"'(){}[]<>|&!=-/*.,019abn";
	uint64_t seed = 3;

	for (size_t round = 0; round < 1000; round++) {
		char *const text = xstrdup(sources[round % COUNT_OF(sources)]);
		const size_t length = strlen(text), said = strlen(messages());
		struct feature_model *model = NULL;
		const char *message;
		int err;

		for (uint64_t hits = draw(&seed, 3) + 1; hits; hits--)
			text[draw(&seed, length)] = bytes[draw(&seed, sizeof(bytes) - 1)];
		err = feature_model_read(model_file(text), &model, ERROR);
		message = messages() + said;
		if (err)
			cr_assert(strstr(message, "/m:") && !strchr(message, '\n')[1], "%s",
				  message);
		else
			cr_assert(!*message && model->feature_count, "%s", text);
		feature_model_free(model);
		free(text);
	}
}
