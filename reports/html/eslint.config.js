// scripts/lint runs this from the top of the repository.
import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      "eqeqeq": "error",
      "max-len": ["error", 120],
      "max-lines": ["error", 400],
      "no-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error", ...MARKUP.map((property) => ({ property, message: "Build elements with h()." })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
