/* UVL, with its expressions. The seeds choose the format. */
#include "tests/fuzz/feature_models.h"
#include "tests/fuzz/harness.h"

void fuzz(void)
{
	fuzz_feature_model();
}
