"""Writes houses.csv and for-sale.csv: imaginary houses, from a fixed seed. The table is wide, most
of its columns do not matter, and surveyors left many cells empty."""

import math
import random
from pathlib import Path

SOLD, FOR_SALE = 240, 6
DISTRICTS = {"Centre": 0.3, "Docks": -0.2, "Hill": 0.15, "Mill": -0.1, "Park": 0.0, "River": 0.0}
AMENITIES = "Bank Bus Cafe Cinema Clinic Gym Library Market Museum Pool Post Pub School Station Zoo"
FITTINGS = "Bath Boiler Doors Drains Fence Floors Gutters Kitchen Loft Paint Roof Stairs Wiring"


def house(draw: random.Random) -> tuple[dict[str, object], int]:
    """Its cells, and its price."""
    district = draw.choice(list(DISTRICTS))
    area = round(draw.lognormvariate(4.7, 0.25))
    age = draw.randint(0, 120)
    garage = draw.choice(["", "Single", "Double"])
    remoteness = draw.uniform(0.5, 3)
    distances = {
        f"To{name}": round(remoteness * draw.uniform(0.5, 1.5), 1) for name in AMENITIES.split()
    }
    grades = {name: draw.randint(1, 5) for name in FITTINGS.split()}
    log_price = (
        11.5
        + DISTRICTS[district]
        + 0.008 * area
        + 0.00008 * (age - 60) ** 2  # new and old houses both sell well
        + {"": 0, "Single": 0.06, "Double": 0.12}[garage]
        - 0.06 * distances["ToStation"]
        + 0.04 * grades["Kitchen"]
        + draw.gauss(0, 0.1)
    )
    surveyed = {name: "" if draw.random() < 0.04 else grade for name, grade in grades.items()}
    cells = {"District": district, "Area": area, "Age": age, "Garage": garage}
    return {**cells, **distances, **surveyed}, round(math.exp(log_price) / 100) * 100


def write(name: str, rows: list[dict[str, object]]) -> None:
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


def main() -> None:
    draw = random.Random(2026)
    houses = [house(draw) for _ in range(SOLD + FOR_SALE)]
    write("houses.csv", [{**cells, "Price": price} for cells, price in houses[:SOLD]])
    write("for-sale.csv", [cells for cells, _ in houses[SOLD:]])


if __name__ == "__main__":
    main()
