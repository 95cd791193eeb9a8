// What flamefold-async.cjs uses of Node, for `tsc --checkJs`.

declare const __dirname: string;
declare const __filename: string;
declare const process: {
  dlopen(module: { exports: object }, path: string): void;
  env: Record<string, string | undefined>;
  stderr: { write(text: string): void };
};

declare module "async_hooks" {
  interface Hook {
    enable(): Hook;
    disable(): Hook;
  }
  export function createHook(callbacks: object): Hook;
  export function executionAsyncId(): number;
  export function executionAsyncResource(): Record<symbol, any>;
}

declare module "fs" {
  export function existsSync(path: string): boolean;
}

declare module "vm" {
  export function runInNewContext(source: string, global: object, options: object): any;
}
