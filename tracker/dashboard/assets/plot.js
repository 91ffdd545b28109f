// Draws a Plotly figure in the place of the last one. See tracker/dashboard/plot.py.

const CONFIG = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };
const FONT_SIZE = 12;
const ruler = document.createElement("canvas").getContext("2d");
let library;
let turn = Promise.resolve();

export default function ({ parentElement, data, setTriggerValue }) {
  const chart = parentElement.querySelector(".chart") ?? mount(parentElement);
  chart.figure = data.figure;
  chart.pick = ({ x, y }) => data.picks && setTriggerValue("pick", [x, y]);
  library ??= load(data.library);
  enqueue(chart);
  return () => {
    chart.sizes.disconnect();
    window.Plotly?.purge(chart);
  };
}

function mount(parent) {
  const chart = parent.appendChild(document.createElement("div"));
  chart.className = "chart";
  chart.sizes = new ResizeObserver(() => chart.clientWidth !== chart.layout?.width && enqueue(chart));
  chart.sizes.observe(chart);
  return chart;
}

// Streamlit sends the file with no expiry. Its address holds the version, so any copy will do.
async function load(address) {
  let reply = await fetch(address, { cache: "force-cache" });
  if (!reply.ok) reply = await fetch(address, { cache: "reload" });
  await import(URL.createObjectURL(await reply.blob()));
}

// One chart a frame, so that the first shows without waiting for the rest.
function enqueue(chart) {
  if (chart.queued) return;
  chart.queued = true;
  turn = turn
    .then(() => library)
    .finally(() => (chart.queued = false))
    .then(() => chart.clientWidth && draw(chart))
    .catch((error) => fail(chart, error))
    .then(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
}

async function draw(chart) {
  const { data, layout } = JSON.parse(chart.figure);
  const isNew = !chart.layout;
  layout.width = chart.clientWidth;
  layout.template = template(getComputedStyle(chart));
  layout.margin.l += widest(layout.yaxis.ticktext ?? [], layout.template.layout.font);
  await Plotly.react(chart, data, layout, CONFIG);
  if (isNew) chart.on("plotly_click", ({ points }) => chart.pick(points[0]));
}

// An old figure must not stand beside new numbers.
function fail(chart, error) {
  console.error(error);
  window.Plotly?.purge(chart);
  chart.textContent = "This chart could not be drawn. Reload the page.";
}

// Plotly can fit a margin to its labels, but only by drawing everything twice.
function widest(labels, font) {
  ruler.font = `${font.size}px ${font.family}`;
  return Math.max(0, ...labels.map((label) => ruler.measureText(label).width));
}

function template(style) {
  const [color, background, line, family] = ["text-color", "background-color", "border-color-light", "font"].map(
    (name) => style.getPropertyValue(`--st-${name}`),
  );
  const font = { family, color, size: FONT_SIZE };
  const axis = { gridcolor: line, zerolinecolor: line, ticklabelstandoff: 6 };
  return {
    layout: {
      font,
      paper_bgcolor: background,
      plot_bgcolor: background,
      hoverlabel: { font, bgcolor: background, bordercolor: line, namelength: -1 },
      xaxis: { ...axis, showgrid: false, zeroline: false },
      yaxis: axis,
    },
    data: { heatmap: [{ textfont: font }] },
  };
}
