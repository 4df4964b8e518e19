/* QEMU has no POWER9 DD2.1, DD2.2 or Cumulus to boot, so the choice by PVR is tested here. */
#include "tests/unit/fake.h"

#include "lib/tables/model.h"

static void the_pvr_chooses_the_model(void **state)
{
    static const struct {
        uint32_t pvr;
        const char *model;
    } cases[] = {
        {0x004b0201, "power8"},       {0x004c0100, "power8"},       {0x004d0200, "power8"},
        {0x004e0100, "power9-dd1"},   {0x004e1200, "power9"},       {0x004e1201, "power9-dd2.1"},
        {0x004e0201, "power9-dd2.1"}, {0x004e1202, "power9-dd2.2"}, {0x004e1203, "power9"},
        {0x004e2101, "power9"},       {0x004e2102, "power9"},       {0x004e2202, "power9"},
        {0x00800100, "power10-dd1"},  {0x00800200, "power10"},      {0x00820200, "power10"},
    };
    const model_list *models = models_get();

    (void)state;
    assert_non_null(models);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint32_t pvr = cases[i].pvr;
        struct cpu cpu = {
            .vendor = "IBM", .family = pvr >> 16, .model = pvr >> 8 & 0xff, .stepping = pvr & 0xf};
        const struct model *model = model_of(models, &cpu);

        assert_non_null(model);
        assert_string_equal(model->name, cases[i].model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_pvr_chooses_the_model)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
