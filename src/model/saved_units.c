#include "model/saved_units.h"

void units_save(JsonWriter *json, const Units *units) {
    if (!units->undone)
        return;
    write_open(json, "original", '{', ON_ONE_LINE);
    write_number(json, "shift", units->smearing.shift);
    write_number(json, "lift", units->smearing.lift);
    write_close(json, '}');
}

bool units_load(const json_t *target, const Design *design, Units *units) {
    const json_t *original = json_object_get(target, "original");
    if (!original)
        return true;
    const json_t *shift = json_object_get(original, "shift");
    const json_t *lift = json_object_get(original, "lift");
    *units = (Units){.undone = design_left_side(design).transform,
                     .smearing = {json_number_value(shift), json_number_value(lift)}};
    return transform_can_be_undone(units->undone) && json_is_number(shift) &&
           json_is_number(lift) && units->smearing.lift >= 0;
}
