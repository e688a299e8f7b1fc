// Each line of input is a JSON list of queries. Each line of output lists their first errors, or nulls.
const readline = require("node:readline");
const { ApexErrorListener, ApexParserFactory } = require("@apexdevtools/apex-parser");

const EOF = -1;

class Errors extends ApexErrorListener {
  found = [];

  apexSyntaxError(line, column, message) {
    this.found.push(`column ${column}: ${message.slice(0, 200)}`);
  }
}

// In a LIKE pattern, SOQL has the escapes \% and \_. The parser knows only those of Apex.
function withoutLikeEscapes(soql) {
  const unescape = (pattern) => pattern.replace(/\\(.)/g, (pair, sign) => ("%_".includes(sign) ? sign : pair));
  return soql.replace(/\bLIKE\s*'(?:\\.|[^'\\])*'/gi, unescape);
}

function firstError(soql) {
  const errors = new Errors();
  const { parser } = ApexParserFactory.createLexerAndParser(withoutLikeEscapes(soql), errors);
  parser.query();
  // The grammar's rule ends at the first word that it cannot use, without an error.
  const next = parser.getCurrentToken();
  return errors.found[0] ?? (next.type === EOF ? null : `column ${next.column}: unexpected ${next.text}`);
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify(JSON.parse(line).map(firstError)));
});
