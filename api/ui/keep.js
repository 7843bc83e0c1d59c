// Makes models: of a stored dataset, or of a file that is stored for it.
import { address, go } from "./address.js";
import { get, send, sendAll } from "./api.js";
import { curlLines } from "./curl.js";
import { fill } from "./dom.js";
import { specOf, tableParameters } from "./parameters.js";
import { card, disclosure, field, form, hint, input, row, stack, submit } from "./widgets.js";

const nameField = (name) =>
  field(
    "Name",
    input("name", name, { required: true, pattern: "[A-Za-z0-9_.\\-]{1,64}", title: "Letters, digits, _ . and -" }),
  );

const putModel = (name, spec) => ({ method: "PUT", path: ["models", name], json: spec });

// A post or a put would change what has the name, and nobody asked for that here.
async function ensureFree(section, name) {
  if ((await sendAll(get([section]))).some((entry) => entry.name === name))
    throw new Error(`One of the ${section} is already called “${name}”. Choose another name.`);
}

// A form that shows the calls which its values would make.
function formWithCurl(work, callsOf, controls) {
  const lines = stack();
  const element = form(work, row(controls), disclosure("With curl", lines));
  const update = () => fill(lines, curlLines(...callsOf(Object.fromEntries(new FormData(element)))));
  element.addEventListener("input", update);
  update();
  return element;
}

export function keepCard(file, values, fields) {
  const callsOf = ({ name }) => [
    {
      method: "POST",
      path: ["datasets", name, "points"],
      query: tableParameters(values),
      file,
      charset: values.charset,
    },
    putModel(name, { dataset: name, ...specOf(values, fields) }),
  ];
  let storedAs = null;
  async function keep({ name }) {
    const [store, define] = callsOf({ name });
    await ensureFree("models", name);
    if (storedAs !== name) {
      await ensureFree("datasets", name);
      await send(store);
      storedAs = name;
    }
    await send(define);
    go(address(["models", name]));
  }
  const suggestion =
    file.name
      .replace(/\..*$/, "")
      .replace(/[^\w-]+/g, "-")
      .slice(0, 64) || "data";
  return card(
    "Keep it",
    hint("Stores the file as a dataset, with a model that trains at full length and retrains as new data arrives."),
    formWithCurl(keep, callsOf, [nameField(suggestion), submit("Keep")]),
  );
}

export function newModelCard(dataset, models) {
  const callsOf = ({ name, horizon }) => [putModel(name || "NAME", { dataset, ...specOf({ horizon }, []) })];
  async function create(values) {
    await ensureFree("models", values.name);
    await send(callsOf(values)[0]);
    go(address(["models", values.name]));
  }
  const horizon = field("Horizon: steps, or such as 4w", input("horizon", "12", { required: true }));
  return card(
    "A new model",
    formWithCurl(create, callsOf, [
      nameField(models.some(({ name }) => name === dataset) ? "" : dataset),
      horizon,
      submit("Train"),
    ]),
  );
}
