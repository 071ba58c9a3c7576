import { commands, ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Files that a program may import, whose changes on disk call for a new check.
const importable = workspace.createFileSystemWatcher(
  "**/*.{qpn,bif,xmlbif,bifxml,xml,net,xdsl,uai,qasm,qasm2,qasm3,stim,dem,csv,tsv,txt,gz}",
);
let client: LanguageClient | undefined;

async function start(): Promise<void> {
  const command = workspace.getConfiguration("qpn").get<string>("compiler", "qpnc");
  // The client runs the command in the workspace's first folder.
  client = new LanguageClient(
    "qpn",
    "qpn",
    { command, args: ["--lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "qpn" })),
      synchronize: { fileEvents: importable },
    },
  );
  try {
    await client.start();
  } catch {
    const choice = await window.showErrorMessage(
      `Could not run "${command} --lsp". Put qpnc on the PATH, or set qpn.compiler to it.`,
      "Open settings",
    );
    if (choice !== undefined) await commands.executeCommand("workbench.action.openSettings", "qpn.compiler");
  }
}

async function restart(): Promise<void> {
  await deactivate();
  await start();
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    importable,
    commands.registerCommand("qpn.restart", restart),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("qpn.compiler")) await restart();
    }),
  );
  await start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
  client = undefined;
}
