import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["render/**"], languageOptions: { globals: globals.browser } },
  {
    ignores: ["render/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
