"""Reinforcement learning: PPO steers points to the origin, with a gear and a continuous push."""

import json

import torch
from torch import distributions, nn

WORLDS, HORIZON = 8, 12


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 6))
        self.log_std = nn.Parameter(torch.zeros(2))
        for layer in self.body[::2]:
            nn.init.orthogonal_(layer.weight, 0.5)

    def forward(self, state):
        logits, mean, value = self.body(state).split([3, 2, 1], -1)
        push = distributions.Independent(distributions.Normal(mean, self.log_std.exp()), 1)
        return distributions.Categorical(logits=logits), push, value.squeeze(-1)


@torch.no_grad()
def play():
    state, steps = distributions.Uniform(-2.0, 2.0).sample((WORLDS, 2)), []
    for _ in range(HORIZON):
        gears, pushes, value = agent(state)
        gear, push = gears.sample(), pushes.sample()
        after = state + 0.2 * gear[:, None] * push.tanh()
        log_prob = gears.log_prob(gear) + pushes.log_prob(push)
        steps.append((state, gear, push, log_prob, value, -after.norm(dim=-1)))
        state = after
    *seen, values, rewards = map(torch.stack, zip(*steps))
    errors = rewards + 0.9 * torch.cat([values[1:], agent(state)[2][None]]) - values
    for t in reversed(range(HORIZON - 1)):
        errors[t] += 0.9 * 0.95 * errors[t + 1]
    return [t.flatten(0, 1) for t in (*seen, errors, errors + values)], rewards.mean().item()


torch.manual_seed(0)
agent = Agent()
optimizer = torch.optim.Adam(agent.parameters(), 0.01, eps=1e-5)
results = {"rewards": [], "losses": [], "divergences": []}
for _ in range(4):
    experience, reward = play()
    with torch.no_grad():
        before = agent(experience[0])[:2]
    for chosen in torch.randperm(WORLDS * HORIZON).chunk(3):
        state, gear, push, old_log_prob, advantage, target = (t[chosen] for t in experience)
        gears, pushes, value = agent(state)
        ratio = (gears.log_prob(gear) + pushes.log_prob(push) - old_log_prob).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
        entropy = gears.entropy() + pushes.entropy()
        loss = nn.functional.smooth_l1_loss(value, target) - (gain + 0.01 * entropy).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()
    moved = map(distributions.kl_divergence, before, agent(experience[0]))
    results["divergences"].append(sum(moved).mean().item())
    results["rewards"].append(reward)
    results["losses"].append(loss.item())
print(json.dumps(results))
