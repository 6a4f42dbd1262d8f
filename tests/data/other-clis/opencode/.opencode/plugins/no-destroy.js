export const NoDestroy = async () => ({
  "tool.execute.before": async (input, output) => {
    if (input.tool === "bash" && output.args.command.includes("destroy")) throw new Error("destroy is for people")
  },
})
