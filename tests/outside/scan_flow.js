// Prints, as JSON, the elements that break each rule in the Flow whose path is given.
const { parse, scan } = require("@flow-scanner/lightning-flow-scanner-core");

parse([process.argv[2]]).then((flows) => {
  if (flows[0].errorMessage) throw new Error(flows[0].errorMessage);
  const findings = {};
  for (const rule of scan(flows)[0].ruleResults) {
    if (rule.errorMessage) throw new Error(`${rule.ruleName}: ${rule.errorMessage}`);
    if (rule.occurs) findings[rule.ruleName] = rule.details.map((detail) => detail.name);
  }
  console.log(JSON.stringify(findings));
});
