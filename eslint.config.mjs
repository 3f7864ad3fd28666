import js from "@eslint/js";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  // The type checker knows the browser's names.
  { rules: { "no-undef": "off" } },
];
