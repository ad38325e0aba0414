#include "report/cloud.h"

Cloud cloud_new(const Chart *chart, size_t room) {
    Cloud cloud = {0};
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!(cloud.points[role] = NEW_RAW(chart->out->arena, Point, room)))
            return (Cloud){0};
    return cloud;
}

void cloud_add(Chart *chart, Cloud *cloud, Role role, Point point) {
    if (!cloud->points[role] || isunordered(point.x, point.y))
        return;
    cloud->points[role][cloud->counts[role]++] = point;
    chart_include(chart, point);
}

void cloud_explain(Chart *chart, const Cloud *cloud) {
    if (cloud->counts[ROLE_TEST] == 0)
        return;
    if (cloud->counts[ROLE_TRAIN] > 0)
        chart_explain(chart, MARK_DOTS, INK_TRAIN, "training rows");
    chart_explain(chart, MARK_DOTS, INK_TEST, "test rows");
}

void cloud_draw(Chart *chart, const Cloud *cloud) {
    static const Ink inks[ROLE_COUNT] = {INK_TRAIN, INK_TEST};
    const double dots_per_pixel_across = 5;
    double share =
        dots_per_pixel_across * chart->width / (double)(cloud->counts[0] + cloud->counts[1]);
    for (Role role = 0; role < ROLE_COUNT; role++)
        chart_scatter(chart, cloud->points[role], cloud->counts[role], share, inks[role]);
}
