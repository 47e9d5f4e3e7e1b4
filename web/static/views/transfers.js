// The transfers that the server has planned, or is carrying out.

import { keep, pathOf, read } from "../lib/api.js";
import { element } from "../lib/dom.js";
import { count, duration, moment, NOTHING, size, whole } from "../lib/format.js";
import { linkTo, queryString } from "../lib/route.js";
import { card, code, empty, heading, hint, link, meter, pager, row, status, table } from "../lib/widgets.js";
import { transferReport } from "../plot/transfer.js";
import { cancelButton } from "./job-table.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */

const PAGE_SIZE = 50;

/** @type {(transfer: Transfer) => Child} */
const progressOf = ({ progress, reason }) => [
  progress && [
    meter(progress.bytes ? progress.bytes_done / progress.bytes : progress.files_done / progress.files),
    `${whole(progress.files_done)} of ${count(progress.files, "file")}, ${size(progress.bytes_done)}`,
  ],
  element("div", {}, hint(reason ?? (!progress && "A plan only: nothing is moved"))),
];

/** @type {(id: string, query: Route["query"]) => Promise<Child>} */
async function transferPage(id, query) {
  /** @type {Transfer} */
  const transfer = await read(`${pathOf("transfers", id)}?brief=true`);
  // The pieces may take megabytes, so each plan is fetched once. The server never sees the fragment.
  const planPath = `${pathOf("transfers", id)}#${transfer.planned_at}`;
  const plan = await read(planPath);
  keep(planPath);
  return [
    heading(transfer.name || id, [link(linkTo("transfers"), "Transfers"), ` · by ${transfer.owner}`], cancelButton("transfers", transfer)),
    row(status(transfer.state), progressOf(transfer)),
    transferReport(plan, query),
  ];
}

/** @type {View} */
export async function render({ id, query }) {
  if (id) return transferPage(id, query);
  /** @type {{ transfers: Transfer[], next: string }} */
  const { transfers, next } = await read(`/v1/transfers${queryString({ limit: PAGE_SIZE, cursor: query.cursor })}`);
  const list = table(transfers, (transfer) => transfer.id, [
    { title: "Transfer", look: "prose", cell: (transfer) => link(linkTo("transfers", transfer.id), transfer.name || transfer.id) },
    { title: "State", cell: ({ state }) => status(state) },
    { title: "Owner", cell: ({ owner }) => owner },
    { title: "Submitted", cell: ({ submitted_at }) => moment(submitted_at) },
    { title: "Planned time", look: "number", cell: ({ makespan }) => (makespan ? duration(makespan) : hint(NOTHING)) },
    { title: "Progress", look: "prose", cell: progressOf },
    { title: "", look: "number", cell: (transfer) => cancelButton("transfers", transfer) },
  ]);
  const none = empty("No transfers yet", "Plan a CSV of src,dst,bytes with ", code("huddle transfer plan FILE"), ", or move files with ", code("huddle transfer run"), ".");
  return [
    heading("Transfers", "Many-to-many transfers, planned so that no two collide"),
    card("Requests", false, transfers.length > 0 ? list : none, pager(query.cursor, next)),
  ];
}
