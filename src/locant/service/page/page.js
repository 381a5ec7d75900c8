// Everything from the user or the model goes into the page as text, never as markup.

const element = (id) => document.getElementById(id);
const percent = (share) => (share < 0.001 ? "<0.1%" : share > 0.99 ? ">99%" : `${(100 * share).toPrecision(2)}%`);
const nameOf = ({ city, region, country }) => [city, region !== city && region, country].filter(Boolean).join(", ");

const health = fetch("health").then((response) => response.json());
health.then(({ kind }) => (element("model").textContent = `Model: ${kind}.`));

async function ask(path, question) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(question),
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

function fill(id, rows) {
  const body = element(id).tBodies[0];
  body.replaceChildren();
  for (const cells of rows) {
    const row = body.insertRow();
    for (const parts of cells) row.insertCell().append(...parts);
  }
}

function show(prediction) {
  const tag = (name, properties) => Object.assign(document.createElement(name), properties);
  const kind = (textContent) => tag("span", { className: "kind", textContent });
  element("place").textContent = prediction.evidence ? nameOf(prediction) : "No evidence found";
  element("confidence").textContent =
    `${percent(prediction.p161)} likely to be within 161 km of the point, ` +
    `and 90% likely to be within ${Math.ceil(prediction.radius90_km).toLocaleString("en")} km.`;
  fill(
    "cities",
    prediction.top.map((city) => [[nameOf(city)], [percent(city.probability), tag("meter", { value: city.probability })]]),
  );
  fill(
    "evidence",
    prediction.explanation
      ? prediction.explanation.map((reason) => [
          [tag("bdi", { textContent: reason.piece }), " ", kind(reason.kind)],
          [reason.weight.toFixed(2)],
        ])
      : prediction.evidence.split(",").map((name) => [[kind(name)], []]),
  );
  element("answer").hidden = false;
}

let latest = 0; // a slow answer must not replace a later one

document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const turn = ++latest;
  const posts = [Object.fromEntries(new FormData(event.target))];
  element("problem").textContent = "";
  element("answer").ariaBusy = "true";
  try {
    const answer = await (await ask("predict", { posts, top: 6, explain: (await health).explains })).json();
    if (turn !== latest) return;
    show(answer.predictions[0]);
    const picture = await (await ask("map", { posts })).blob();
    if (turn !== latest) return;
    URL.revokeObjectURL(element("map").src);
    Object.assign(element("map"), { src: URL.createObjectURL(picture), hidden: false });
    element("answer").ariaBusy = "false";
  } catch (error) {
    element("answer").hidden = true;
    element("problem").textContent = error.message;
  }
});
