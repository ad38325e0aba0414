"""Prints tips.csv: an imaginary restaurant's bills and tips, from a fixed seed."""

import random

TABLES = 240
USUAL_RATES = {"Thu": 0.15, "Fri": 0.15, "Sat": 0.18, "Sun": 0.15}
WINDFALL = (48.60, 200.00, "Thu", 2)  # one guest who was celebrating


def main() -> None:
    draw = random.Random(7)
    tables = []
    for _ in range(TABLES - 1):
        day = draw.choices(list(USUAL_RATES), weights=[2, 2, 3, 3])[0]
        size = draw.choices(range(1, 7), weights=[2, 10, 4, 4, 1, 1])[0]
        bill = (3 + 7 * size) * draw.lognormvariate(0, 0.3)
        rate = USUAL_RATES[day] * draw.lognormvariate(0, 0.18)
        tables.append((bill, bill * rate, day, size))
    tables.insert(TABLES // 2, WINDFALL)
    print("total_bill,tip,day,size")
    for bill, tip, day, size in tables:
        print(f"{bill:.2f},{tip:.2f},{day},{size}")


if __name__ == "__main__":
    main()
