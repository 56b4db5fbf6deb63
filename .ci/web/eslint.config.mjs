import js from "@eslint/js";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  // The type checker knows the browser's globals, and finds any name that is not defined.
  { files: ["crates/tstate-cli/**/*.js"], rules: { "no-undef": "off" } },
];
