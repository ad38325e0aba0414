"""Writes shops.csv and next-week.csv: four imaginary shops' daily sales, from a fixed seed."""

import math
import random
from datetime import date, timedelta
from pathlib import Path

FIRST_DAY = date(2024, 6, 3)
DAYS, DAYS_AHEAD = 392, 7
SIZES = {"Airport": 2400, "Harbour": 700, "Kiosk": 40, "Market": 260}
WEEKDAYS = (0.85, 0.85, 0.9, 0.95, 1.1, 1.35, 1.15)


def main() -> None:
    draw = random.Random(2025)
    history, future = ["Date,Shop,Temp,Promo,Sales"], ["Date,Shop,Temp,Promo"]
    warm_spell = 0.0
    moods = dict.fromkeys(SIZES, 0.0)
    for days in range(DAYS + DAYS_AHEAD):
        day = FIRST_DAY + timedelta(days)
        summer = -math.cos(2 * math.pi * (day.timetuple().tm_yday - 20) / 365.25)
        warm_spell = 0.7 * warm_spell + draw.gauss(0, 2.2)
        temp = round(14 + 8 * summer + warm_spell)
        for shop, size in SIZES.items():
            moods[shop] = 0.95 * moods[shop] + draw.gauss(0, 0.025)
            promo = int(draw.random() < 0.1)
            lift = 0.02 * (temp - 14) + math.log(1.25) * promo + moods[shop] + draw.gauss(0, 0.05)
            sales = round(size * WEEKDAYS[day.weekday()] * math.exp(lift))
            if days < DAYS:
                history.append(f"{day},{shop},{temp},{promo},{sales}")
            else:
                future.append(f"{day},{shop},{temp},{promo}")
    for name, lines in (("shops.csv", history), ("next-week.csv", future)):
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
