// Imported only when a workbook is opened. It uses nothing of ours, so it is a chunk by itself.

export { unzipSync, zipSync } from "fflate";
export { default as readSheets } from "read-excel-file/universal";
