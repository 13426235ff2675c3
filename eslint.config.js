import js from "@eslint/js";

const readonly = (names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: readonly(["window", "document"]) },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
    },
  },
  {
    files: ["src/**"],
    rules: {
      // tsc knows the browser's names, and reports unknown ones.
      "no-undef": "off",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
          property,
          message: "Names from the cluster must stay text.",
        })),
      ],
    },
  },
  {
    files: ["tests/browser/**", "bench/**"],
    languageOptions: { globals: readonly(["process", "console", "fetch", "performance", "URL", "URLSearchParams"]) },
  },
];
