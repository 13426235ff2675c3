// The colours of jobs, teams and policies.

// Red, amber and grey are kept for faults.
export const SERIES_COLOURS = [
  "#2f6fd0", "#2e9e5b", "#9a55d6", "#35c0d8", "#e377c2", "#a3c93a",
  "#8c5a3c", "#0f766e", "#b9a3f0", "#1d4e89", "#8fb8f2", "#86d9a8", "#8e2a7b",
];

/** @param {number} index */
export const seriesColour = (index) => SERIES_COLOURS[index % SERIES_COLOURS.length];

/**
 * A colour of base.css as it is now, light or dark, for drawing on a canvas.
 * @param {string} name Without the dashes.
 */
export const themeColour = (name) => window.getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
