// A colour for each job.
import { SERIES_COLOURS } from "../../pages/palette.js";

/**
 * A job keeps its colour while it runs. A new one takes the rarest among its neighbours, and then on the whole map.
 * @param {string[][]} blocks The jobs in each block of the map.
 * @param {Map<string, string>} before
 */
export function colourJobs(blocks, before) {
  /** @type {Map<string, string>} */
  const colours = new Map();
  const uses = Object.fromEntries(SERIES_COLOURS.map((colour) => [colour, 0]));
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
    const near = Object.fromEntries(SERIES_COLOURS.map((colour) => [colour, 0]));
    for (const colour of jobs.map((job) => colours.get(job))) if (colour) ++near[colour];
    for (const job of jobs.filter((each) => !colours.has(each))) {
      const rarest = SERIES_COLOURS.reduce((best, colour) => ((near[colour] - near[best] || uses[colour] - uses[best]) < 0 ? colour : best));
      give(job, rarest);
      ++near[rarest];
    }
  }
  return colours;
}
