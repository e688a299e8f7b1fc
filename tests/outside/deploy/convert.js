// Writes to the given folder what `sf project deploy start` would send from the project in this directory.
process.env.SF_APPLY_REPLACEMENTS_ON_CONVERT = "true";
process.env.SF_DISABLE_LOG_FILE = "true";
const { ComponentSet, MetadataConverter } = require("@salesforce/source-deploy-retrieve");

const source = ComponentSet.fromSource("force-app");
source.projectDirectory = process.cwd();
source.apiVersion = source.sourceApiVersion = require(`${process.cwd()}/sfdx-project.json`).sourceApiVersion;
new MetadataConverter().convert(source, "metadata", {
  type: "directory",
  outputDirectory: process.argv[2],
  genUniqueDir: false,
});
