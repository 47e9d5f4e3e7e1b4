// The gang matrix: a lane for each slot, along the CPUs of the nodes in the order of the tree.

import { percent, ranges } from "../lib/format.js";
import { runsOf, sum } from "../lib/numbers.js";
import { linkTo } from "../lib/route.js";
import { laneChart } from "../plot/lanes.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Network } from "../network/model.js" */

/** With more nodes, the axis names racks. */
const MOST_NAMED = 32;

/** @type {(job: SlotJob, firstCPU: Map<string, number>) => { start: number, end: number, job: SlotJob, node: string }[]} */
const barsOf = (job, firstCPU) => Object.entries(job.cpus).flatMap(([node, cpus]) => {
  const offset = firstCPU.get(node);
  return offset === undefined ? [] : runsOf(cpus).map(([first, last]) => ({ start: offset + first, end: offset + last + 1, job, node }));
});

/** @type {(matrix: Matrix, network: Network) => Child} */
export function gangMatrix({ nodes, slots }, network) {
  const cpusOf = new Map(nodes.map(({ name, cpus }) => [name, cpus]));
  const firstCPU = new Map();
  let end = 0;
  for (const { name } of network.nodes.filter((node) => cpusOf.has(node.name))) {
    firstCPU.set(name, end);
    end += cpusOf.get(name) ?? 0;
  }
  const stretches = nodes.length > MOST_NAMED && network.racks.length > 1 ? network.racks : network.nodes.map((node) => ({ ...node, nodes: [node] }));
  const ticks = stretches.flatMap(({ name, nodes: members }) => {
    const runnable = members.filter((node) => cpusOf.has(node.name));
    return runnable.length > 0 ? { at: firstCPU.get(runnable[0].name), text: name, length: sum(runnable, (node) => cpusOf.get(node.name) ?? 0) } : [];
  });
  return laneChart({
    label: "The gang matrix", span: { start: 0, end },
    lanes: slots.map(({ share, jobs }, index) => ({
      name: `Slot ${index + 1} · ${percent(share)}`, bars: jobs.flatMap((job) => barsOf(job, firstCPU)).sort((a, b) => a.start - b.start),
    })),
    ticks: () => ticks,
    look: ({ job }) => ({ series: Number(job.id), texts: [job.name ?? job.id, job.id], isFaint: job.guest }),
    describe: ({ job, node }) => ({
      subject: `${node}, CPUs ${ranges(job.cpus[node])}`, figure: job.name ?? "Another’s job", href: job.name && linkTo("jobs", job.id),
      remarks: [`Job ${job.id}${job.guest ? ", a guest: its CPUs are idle in this slot" : ""}`],
    }),
  });
}
