"""Prints ice-cream.csv: two years of an imaginary shop's weather and sales, from a fixed seed."""

import math
import random
from datetime import date, timedelta

FIRST_DAY = date(2024, 1, 1)
DAYS = 731


def main() -> None:
    draw = random.Random(2024)
    print("Date,Temperature,Rainfall,Sales")
    warm_spell = 0.0
    for day in (FIRST_DAY + timedelta(days) for days in range(DAYS)):
        summer = -math.cos(2 * math.pi * (day.timetuple().tm_yday - 20) / 365.25)
        warm_spell = 0.7 * warm_spell + draw.gauss(0, 2.2)
        temperature = round(18 + 8 * summer + warm_spell, 1)
        rainfall = round(draw.expovariate(1 / 6), 1) if draw.random() < 0.35 - 0.1 * summer else 0.0
        weekend = day.weekday() >= 5
        sales = 100 + 19 * temperature - 5 * rainfall + 60 * weekend + draw.gauss(0, 30)
        print(f"{day},{temperature},{rainfall},{max(0, round(sales))}")


if __name__ == "__main__":
    main()
