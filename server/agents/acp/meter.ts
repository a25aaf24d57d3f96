import type { PromptResponse, UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Usage } from '../../protocol/agents';

/** Agents report a session's cost as a running total. This gives one run's share. */
export class Meter {
  private latest?: UsageUpdate;
  private before = 0;

  take(update: UsageUpdate): void {
    this.latest = { ...update, cost: update.cost ?? this.latest?.cost };
  }

  begin(): void {
    this.before = this.latest?.cost?.amount ?? 0;
  }

  read(tokens: PromptResponse['usage']): Usage {
    const { used, size, cost } = this.latest ?? {};
    return {
      ...(tokens && { inputTokens: tokens.inputTokens + (tokens.cachedReadTokens ?? 0) + (tokens.cachedWriteTokens ?? 0), outputTokens: tokens.outputTokens }),
      ...(size && { contextUsed: used, contextSize: size }),
      ...(cost && { cost: { amount: cost.amount - (cost.amount < this.before ? 0 : this.before), currency: cost.currency } }),
    };
  }
}
