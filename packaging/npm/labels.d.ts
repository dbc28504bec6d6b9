export function withLabels<T>(labels: Record<string, string | number | boolean>, work: () => T): Promise<Awaited<T>>;
