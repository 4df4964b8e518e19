#include "arch/powerpc/pmu/power_code.h"

#include "arch/powerpc/pmu/power.h"
#include "lib/base/format.h"

#define PM_MRK_FAB_RSP_MATCH     0x30056
#define PM_MRK_FAB_RSP_MATCH_CYC 0x4f052

/* PMC1's fields. Those of each next counter lie just below. */
#define MMCR1_SELECTOR   BITS(31, 24)
#define MMCR1_UNIT       BITS(63, 60)
#define MMCR1_P8_COMBINE BIT(35)
#define MMCR1_P9_COMBINE BITS(39, 38)
#define MMCR3_SOURCE     BITS(63, 49)

#define MMCR1_FAB_MATCH   BITS(43, 36)
#define MMCR1_RADIX_SCOPE BIT(45)
#define MMCR1_QUALIFIER   BITS(47, 46)
#define MMCR2_L2L3_SEL    BITS(7, 3)
#define MMCRA_SAMPLE_MODE BITS(2, 1)
#define MMCRA_ELIGIBILITY BITS(6, 4)
#define MMCRA_THRESH_CTL  BITS(15, 8)
#define MMCRA_THRESH_SEL  BITS(18, 16)

/* Units 6-9 are the L2 and L3. */
#define L2_UNIT      6
#define LAST_L3_UNIT 9

/* These selectors have the events that sort reloads by their source, scope or page size. */
#define FIRST_SOURCE 0x40
#define LAST_SOURCE  0x5f

#define THRESH_RESERVED 0xf

/* A bit for each reserved value of the sample field: those with mode 3, and a list. */
#define RESERVED_SAMPLES                                                                           \
    (0x88888888ULL | BIT(0x05) | BIT(0x09) | BIT(0x0d) | BIT(0x19) | BIT(0x1a) | BIT(0x1d) |       \
     BIT(0x1e))
#define P9_RESERVED_SAMPLE  0x0c
#define P10_RESERVED_SAMPLE 0x10

/* Where a layout differs from the others. An absent field is 0. */
static const struct layout {
    const char *name;
    u64 valid, combine, mmcr1_combine, thresh_cmp, mmcra_thresh_cmp, sdar_mode;
    u64 radix_scope, l2l3_sel, source;
} power8_layout =
    {
        "POWER8 or POWER9 DD1", BITS(49, 11) | BITS(8, 0),   P8_COMBINE,
        MMCR1_P8_COMBINE,       .thresh_cmp = P8_THRESH_CMP, .mmcra_thresh_cmp = BITS(41, 32),
},
  power9_layout =
      {
          "POWER9",
          BITS(51, 10) | BITS(8, 0),
          P9_COMBINE,
          MMCR1_P9_COMBINE,
          .thresh_cmp = P8_THRESH_CMP,
          .mmcra_thresh_cmp = BITS(54, 45),
          .sdar_mode = P9_SDAR_MODE,
},
  power10_layout = {
      "POWER10",
      CODE_BITS,
      P9_COMBINE,
      MMCR1_P9_COMBINE,
      .mmcra_thresh_cmp = BITS(55, 45),
      .sdar_mode = P10_SDAR_MODE,
      .radix_scope = P10_RADIX_SCOPE,
      .l2l3_sel = P10_L2L3_SEL,
      .source = P10_SOURCE,
};

static const struct layout *layout_of(const struct pmu *pmu)
{
    if (pmu_has(pmu, POWER10_CODES))
        return &power10_layout;
    return pmu_has(pmu, POWER9_CODES) ? &power9_layout : &power8_layout;
}

/* A field of the code, in its place in a register. */
static u64 moved(u64 code, u64 from, u64 to)
{
    return from ? field_put(to, field_get(from, code)) : 0;
}

static u64 for_counter(u64 pmc1_field, unsigned counter)
{
    return pmc1_field >> (counter * bit_count(pmc1_field));
}

u64 power_mmcr1_fields(const struct pmu *pmu, u64 code, unsigned counter)
{
    const struct layout *layout = layout_of(pmu);

    return moved(code, CODE_SELECTOR, for_counter(MMCR1_SELECTOR, counter)) |
           moved(code, CODE_UNIT, for_counter(MMCR1_UNIT, counter)) |
           moved(code, layout->combine, for_counter(layout->mmcr1_combine, counter));
}

u64 power_mmcr3_fields(const struct pmu *pmu, u64 code, unsigned counter)
{
    return moved(code, layout_of(pmu)->source, for_counter(MMCR3_SOURCE, counter));
}

static bool is_l2_or_l3(u64 code)
{
    return field_get(CODE_UNIT, code) >= L2_UNIT && field_get(CODE_UNIT, code) <= LAST_L3_UNIT;
}

/* These two POWER8 events take the response to match where others have a threshold's ends. */
static bool matches_fabric(const struct pmu *pmu, u64 code)
{
    return pmu->version < 9 && ((code & P8_FAB_MASK) == PM_MRK_FAB_RSP_MATCH ||
                                (code & P8_FAB_MASK) == PM_MRK_FAB_RSP_MATCH_CYC);
}

static const char *counter_obstacle(struct arena *arena, u64 code)
{
    u64 pmc = field_get(CODE_PMC, code);
    u64 only = pmc == PMC5 + 1 ? PM_RUN_INST_CMPL : PM_RUN_CYC;

    if (pmc > PMC6 + 1)
        return format(arena, "its pmc field asks for PMC%llu, and there are six", pmc);
    if (pmc > PMC4 + 1 && code != only)
        return format(arena, "PMC%llu has no selector, and its only code is 0x%llx", pmc, only);
    return NULL;
}

static const char *field_obstacle(struct arena *arena, const struct pmu *pmu, u64 code, u64 config1)
{
    const struct layout *layout = layout_of(pmu);
    u64 sample = field_get(CODE_SAMPLE, code);
    u64 reserved =
        RESERVED_SAMPLES | BIT(pmu->version == 9 ? P9_RESERVED_SAMPLE : P10_RESERVED_SAMPLE);
    u64 compare = code & layout->thresh_cmp;

    if (code & ~layout->valid)
        return format(arena, "bits 0x%llx are not part of a %s event code", code & ~layout->valid,
                      layout->name);
    if (config1 && layout->thresh_cmp)
        return "only POWER10's events take a config1";
    if (config1 > P10_THRESH_MOST)
        return format(arena, "thresh_cmp is at most %d", P10_THRESH_MOST);
    /* Three bits of exponent above seven of mantissa. */
    if ((compare & BITS(49, 47)) && !(compare & BITS(46, 45)))
        return "thresh_cmp has an exponent, so its mantissa's top two bits may not both be 0";
    if (pmu->version < 9)
        return is_l2_or_l3(code) && (code & (CODE_QUALIFIER | P8_IS_L1))
                   ? "its cache_sel belongs in MMCRC, which pmukit leaves as firmware set it"
                   : NULL;
    if (reserved & BIT(sample))
        return format(arena, "sample_mode 0x%llx is reserved", sample);
    if (field_get(CODE_THRESH_START, code) == THRESH_RESERVED ||
        field_get(CODE_THRESH_STOP, code) == THRESH_RESERVED)
        return "0xf is reserved in thresh_start and thresh_stop";
    return NULL;
}

static void share(struct variant *variant, unsigned spr, u64 field, u64 value, const char *name)
{
    variant->shares[variant->share_count++] =
        (struct share){power_spr(spr, 64), value, field, name};
}

static void share_field(struct variant *variant, u64 from, unsigned spr, u64 to, const char *name)
{
    share(variant, spr, to, moved(variant->config, from, to), name);
}

/* POWER10's threshold is a plain number, which MMCRA holds as eight bits times a power of four. */
static u64 floating_threshold(u64 value)
{
    u64 exponent = 0;

    for (; value > UINT8_MAX; value >>= 2)
        exponent++;
    return exponent << 8 | value;
}

static void share_sampling(const struct pmu *pmu, u64 config1, struct variant *variant)
{
    const struct layout *layout = layout_of(pmu);
    u64 code = variant->config;
    u64 threshold = moved(code, CODE_THRESH_CTL, MMCRA_THRESH_CTL) |
                    moved(code, CODE_THRESH_SEL, MMCRA_THRESH_SEL) |
                    moved(code, layout->thresh_cmp, layout->mmcra_thresh_cmp) |
                    field_put(layout->mmcra_thresh_cmp, floating_threshold(config1));

    if (code & CODE_MARK)
        share(variant, SPR_MMCRA, MMCRA_SAMPLE_ENABLE | MMCRA_SAMPLE_MODE | MMCRA_ELIGIBILITY,
              MMCRA_SAMPLE_ENABLE | moved(code, CODE_SAMPLE_MODE, MMCRA_SAMPLE_MODE) |
                  moved(code, CODE_ELIGIBILITY, MMCRA_ELIGIBILITY),
              "MMCRA's sampling mode");
    else if (code & layout->sdar_mode)
        share_field(variant, layout->sdar_mode, SPR_MMCRA, MMCRA_SDAR_MODE, "MMCRA's SDAR mode");

    if (matches_fabric(pmu, code))
        share_field(variant, CODE_THRESH_CTL, SPR_MMCR1, MMCR1_FAB_MATCH, "MMCR1's fabric match");
    else if (threshold || pmu->version < 9)
        share(variant, SPR_MMCRA, MMCRA_THRESH_CTL | MMCRA_THRESH_SEL | layout->mmcra_thresh_cmp,
              threshold, "MMCRA's threshold");
}

/* Whether a POWER8 event may count reloads of an L1 cache, an ERAT or the TLB. */
static bool counts_reloads(u64 code)
{
    static const u64 totals[] = {0x1002c, 0x300f6, 0x200fe, 0x300fe, 0x400fe, /* L1D */
                                 0x200fc, 0x300fa,                            /* L1I */
                                 0x200f6, 0x100f6, 0x20064, 0x3006a, 0x4006a, /* ERATs */
                                 0x300fc, 0x400fc, 0x20066};                  /* TLB */
    u64 selector = field_get(CODE_SELECTOR, code);
    /* A code that names no PMC may land on any. */
    u64 place = (code & CODE_PMC ? CODE_PMC : 0) | CODE_UNIT | (CODE_SELECTOR & ~CODE_EDGE);

    for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
        if (!((code ^ totals[i]) & place))
            return true;
    }
    return !is_l2_or_l3(code) && selector >= FIRST_SOURCE && selector <= LAST_SOURCE;
}

/*
 * The cache select adds prefetches to the reloads of every counter, so an event for demand reloads
 * needs it clear. Linux sees to that from POWER9 on. On POWER8 it compares only the codes that have
 * P8_IS_L1, which the demand events lack.
 */
static void share_qualifiers(const struct pmu *pmu, struct variant *variant)
{
    const struct layout *layout = layout_of(pmu);
    u64 code = variant->config;
    u64 select =
        pmu->version >= 9 || (code & P8_IS_L1) ? moved(code, CODE_QUALIFIER, MMCR1_QUALIFIER) : 0;

    if (pmu->version < 9 ? (code & P8_IS_L1) || counts_reloads(code) : select || !is_l2_or_l3(code))
        share(variant, SPR_MMCR1, MMCR1_QUALIFIER, select, "MMCR1's cache select");
    if (layout->radix_scope)
        share_field(variant, layout->radix_scope, SPR_MMCR1, MMCR1_RADIX_SCOPE,
                    "MMCR1's radix scope");
    if (layout->l2l3_sel && field_get(CODE_UNIT, code) == L2_UNIT)
        share_field(variant, layout->l2l3_sel, SPR_MMCR2, MMCR2_L2L3_SEL, "MMCR2's L2/L3 select");
}

/*
 * POWER9's L2 and L3 offer one bank of events at a time, which PMC4's selector chooses. Such an
 * event therefore sets that selector whichever counter it is on, and any other event on PMC4 asks
 * for no bank.
 */
static void add_with_bank(struct demand *demand, struct variant *variant)
{
    u64 selector = for_counter(MMCR1_SELECTOR, PMC4), unit = for_counter(MMCR1_UNIT, PMC4);
    u64 bank = 0;

    if (is_l2_or_l3(variant->config)) {
        bank = moved(variant->config, CODE_SELECTOR, selector) |
               moved(variant->config, CODE_UNIT, unit);
    } else {
        u64 counters = variant->counters;

        variant->counters = counters & ~BIT(PMC4);
        demand_add(demand, *variant);
        variant->counters = counters & BIT(PMC4);
    }
    share(variant, SPR_MMCR1, selector | unit, bank,
          "PMC4's selector, which also chooses the bank of L2 and L3 events");
    demand_add(demand, *variant);
}

const char *power_constrain(const struct pmu *pmu, const struct request *request,
                            struct variant *variant, struct demand *demand)
{
    u64 code = variant->config, pmc = field_get(CODE_PMC, code);
    const char *obstacle = counter_obstacle(demand->arena, code);

    if (!obstacle)
        obstacle = field_obstacle(demand->arena, pmu, code, request->event.config1);
    if (obstacle)
        return obstacle;
    if (variant->share_count || variant->paired)
        return "'extra' and 'pair' lines are not for POWER";
    if (pmc && !(pmu->counters & BIT(pmc - 1)))
        return format(demand->arena, "it needs PMC%llu, which this revision cannot use", pmc);
    variant->counters &= pmc ? BIT(pmc - 1) : BITS(PMC4, 0);
    if (pmc <= PMC4 + 1) {
        share_sampling(pmu, request->event.config1, variant);
        share_qualifiers(pmu, variant);
    }
    if (pmu->version == 9)
        add_with_bank(demand, variant);
    else
        demand_add(demand, *variant);
    return NULL;
}
