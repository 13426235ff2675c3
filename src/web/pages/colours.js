// A colour for each job.

// Red, amber and grey are kept for faults.
const PALETTE = [
  "#2f6fd0", "#2e9e5b", "#9a55d6", "#35c0d8", "#e377c2", "#a3c93a",
  "#1d4e89", "#0f766e", "#b9a3f0", "#8c5a3c", "#8fb8f2", "#86d9a8", "#8e2a7b",
];

/**
 * A job keeps its colour while it runs. A new one takes the rarest among its neighbours, and then on the whole map.
 * @param {string[][]} blocks The jobs in each block of the map.
 * @param {Map<string, string>} before
 */
export function colourJobs(blocks, before) {
  /** @type {Map<string, string>} */
  const colours = new Map();
  const uses = Object.fromEntries(PALETTE.map((colour) => [colour, 0]));
  /**
   * @param {string} job
   * @param {string | undefined} colour
   */
  const give = (job, colour) => {
    if (!colour || colours.has(job)) return;
    colours.set(job, colour);
    ++uses[colour];
  };
  for (const job of blocks.flat()) give(job, before.get(job));
  for (const jobs of blocks) {
    const near = Object.fromEntries(PALETTE.map((colour) => [colour, 0]));
    for (const colour of jobs.map((job) => colours.get(job))) if (colour) ++near[colour];
    for (const job of jobs.filter((each) => !colours.has(each))) {
      const rarest = PALETTE.reduce((best, colour) => ((near[colour] - near[best] || uses[colour] - uses[best]) < 0 ? colour : best));
      give(job, rarest);
      ++near[rarest];
    }
  }
  return colours;
}
