// Prints a package's exports and their members, as the TypeScript compiler sees them.
// Run in the folder where the package and `typescript` are installed: node typescript_view.cjs PACKAGE
const path = require("path");
const ts = require(path.resolve("node_modules/typescript"));

const name = process.argv[2];
const options = { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler, target: ts.ScriptTarget.ESNext, types: [] };
const entry = ts.resolveModuleName(name, path.resolve("user.ts"), options, ts.sys).resolvedModule.resolvedFileName;
const program = ts.createProgram([entry], options);
const checker = program.getTypeChecker();
const found = {};

function add(whole, symbol) {
  const [declaration] = symbol.declarations ?? [];
  if (declaration && ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) return;
  const file = declaration?.getSourceFile().fileName ?? "";
  const own = file.includes(`/node_modules/${name}/`) && !/^(#|__)/.test(symbol.name);
  found[whole] = { defined_at: own ? `${file}:${declaration.pos}` : null };
}

for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))) {
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const whole = `${name}.${exported.name === "default" ? symbol.name : exported.name}`;
  add(whole, symbol);
  const types = symbol.flags & ts.SymbolFlags.Type ? [checker.getDeclaredTypeOfSymbol(symbol)] : [];
  if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Enum)) types.push(checker.getTypeOfSymbol(symbol));
  for (const member of types.flatMap((type) => checker.getPropertiesOfType(type))) add(`${whole}.${member.name}`, member);
}
console.log(JSON.stringify(found));
