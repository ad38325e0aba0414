"""Writes trial.csv: an imaginary chain tries two displays in some of its stores, from a fixed seed.
The window display adds 12 to a week's sales, and the till display 4. Large stores were chosen more
often, and sales were rising anyway."""

import random
from pathlib import Path

STORES, WEEKS, FIRST_WEEK_OF_TRIAL = 60, 16, 9
EFFECTS = {"Old": 0, "Till": 4, "Window": 12}


def main() -> None:
    draw = random.Random(2027)
    seasons = [2 * week + draw.gauss(0, 6) for week in range(WEEKS)]
    lines = ["Store,Week,Display,Price,Sales"]
    for store in range(1, STORES + 1):
        size = draw.gauss(300, 50)
        chosen = draw.random() < (0.85 if size > 300 else 0.45)
        new_display = draw.choice(["Till", "Window"]) if chosen else "Old"
        mood = 0.0
        for week, season in enumerate(seasons, 1):
            display = new_display if week >= FIRST_WEEK_OF_TRIAL else "Old"
            price = draw.choice([3.5, 4.0, 4.5])
            mood = 0.7 * mood + draw.gauss(0, 5)
            sales = round(size + season + EFFECTS[display] - 20 * price + mood)
            lines.append(f"S{store:02},{week},{display},{price},{sales}")
    Path(__file__).with_name("trial.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
