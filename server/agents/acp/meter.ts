import type { PromptResponse, UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Usage } from '../../protocol/agents';

/** Agents report a session's cost as a running total. This gives one run's share. */
export class Meter {
  total = 0;
  private latest?: UsageUpdate;
  private before = 0;

  /** For a session that is resumed, until the agent says otherwise. */
  resumeAt(total: number): void {
    if (!this.latest?.cost) this.total = total;
  }

  take(update: UsageUpdate): void {
    this.latest = { ...update, cost: update.cost ?? this.latest?.cost };
    this.total = update.cost?.amount ?? this.total;
  }

  begin(): void {
    this.before = this.total;
  }

  read(tokens: PromptResponse['usage']): Usage {
    const { used, size, cost } = this.latest ?? {};
    const amount = this.total < this.before ? this.total : this.total - this.before;
    return {
      ...(tokens && {
        inputTokens: tokens.inputTokens + (tokens.cachedReadTokens ?? 0) + (tokens.cachedWriteTokens ?? 0),
        outputTokens: tokens.outputTokens,
      }),
      ...(size && { contextUsed: used, contextSize: size }),
      ...(cost && amount > 0 && { cost: { amount, currency: cost.currency } }),
    };
  }
}
