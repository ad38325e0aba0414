// Made-up points, each set with one thing to notice. A third number marks a point as held out.

const STEADY = [
  [0.8, 2.3], [1.5, 2.1], [2.1, 3.3], [2.8, 3.0], [3.4, 4.1], [4.1, 3.7], [4.7, 4.5],
  [5.4, 5.3], [6.0, 4.7], [6.7, 5.6], [7.3, 6.5], [8.1, 6.0], [9.0, 7.0],
];

const PRESETS = [
  {
    name: "Outlier",
    lesson: "Drag the stray point up and down. Least squares follows it. The other line stays " +
      "where it is until the point crosses it.",
    points: [...STEADY, [1.8, 9.2]],
  },
  {
    name: "High leverage",
    lesson: "One point lies far from the others in x, and captures both lines. Drag it to the " +
      "left, and see which line lets go first.",
    points: [
      [0.5, 2.6], [0.8, 3.9], [1.0, 3.5], [1.3, 4.9], [1.5, 4.4], [1.7, 5.7], [1.9, 5.3],
      [2.2, 6.6], [2.4, 6.3], [2.6, 7.5], [2.9, 7.3], [9.4, 1.2],
    ],
  },
  {
    name: "Held out",
    lesson: "The lines are fitted to four points and fit them well. On the points that they " +
      "never saw, the errors are far larger.",
    points: STEADY.map(([x, y], i) => [x, y, ![1, 3, 4, 2].includes(i)]),
  },
  {
    name: "Tidy",
    lesson: "With no stray points the lines nearly agree. Add one and watch them part.",
    points: STEADY,
  },
  {
    name: "Empty",
    lesson: "Place points of your own.",
    points: [],
  },
];
