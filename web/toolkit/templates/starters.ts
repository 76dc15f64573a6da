import language from "./language-question.json" with { type: "json" };
import type {
  AnyTemplate,
  Template,
  TemplateChoice,
  TemplateNoul,
  TemplateScore,
  TemplateTags,
} from "./template.ts";

export interface Starter<T extends AnyTemplate = Template> {
  /** What the command's `--template` takes in place of a file. */
  key: string;
  template: T;
  /** A text to try it on. It is no part of the template. */
  sample: string;
}

function choice(id: string, instructions: string, options: Record<string, string>): TemplateChoice {
  return {
    id,
    type: "choice",
    instructions,
    options: Object.entries(options).map(([label, description]) => ({
      label,
      description,
      enabled: true,
    })),
  };
}

function tags(id: string, instructions: string, options: Record<string, string>): TemplateTags {
  return { ...choice(id, instructions, options), type: "tags" };
}

function score(id: string, instructions: string, levels: string[]): TemplateScore {
  return { id, type: "score", instructions, levels };
}

function noul(id: string, instructions: string): TemplateNoul {
  return { id, type: "noul", instructions, criteria: { true: "", false: "" } };
}

/** The first is the page's worked example. Copy one before editing it. */
export const STARTERS: readonly [Starter, ...Starter[]] = [
  {
    key: "support",
    sample:
      "I was charged twice for my March subscription and my account is now overdrawn. This is urgent: please refund the second payment right now.",
    template: {
      kind: "evaluate",
      name: "Support triage",
      description: "Send a customer's message to the right team and see how soon it needs a reply.",
      questions: [
        choice("team", "Which team should handle this message?", {
          billing: "charges, invoices and refunds",
          shipping: "deliveries, tracking and lost parcels",
          technical: "errors, crashes and things that do not work",
          account: "signing in, passwords and profile details",
        }),
        noul("refund", "Is the customer asking for a refund?"),
        score("urgency", "How urgent is this message?", ["can wait", "soon", "immediately"]),
      ],
    },
  },
  {
    key: "reviews",
    sample:
      "The headphones sound wonderful, far better than I expected, with deep bass and clear voices. I would buy them again.",
    template: {
      kind: "evaluate",
      name: "Product reviews",
      description: "Find out what reviewers talk about and how they feel about it.",
      questions: [
        score("sentiment", "What is the sentiment of this review?", [
          "negative",
          "neutral",
          "positive",
        ]),
        choice("subject", "What is this review mainly about?", {
          quality: "how well the product works or is made",
          price: "cost and value for money",
          delivery: "shipping speed and packaging",
          "customer service": "help from the seller's staff",
        }),
        noul("recommends", "Would the reviewer recommend this product?"),
      ],
    },
  },
  {
    key: "issues",
    sample:
      "Since the last update, the app crashes as soon as I tap Export on my Android phone, and my notes are gone afterwards.",
    template: {
      kind: "evaluate",
      name: "Issue tracker",
      description: "Label new issues by kind and platform.",
      questions: [
        choice("kind", "What kind of message is this?", {
          "bug report": "something is broken or behaves wrongly",
          "feature request": "asks for something new or an improvement",
          question: "asks how to do something",
        }),
        choice("platform", "Which platform is it about?", {
          mobile: "phone or tablet, iOS or Android",
          desktop: "Windows, Mac or Linux program",
          web: "website in a browser",
        }),
        noul("crash", "Does the app crash?"),
      ],
    },
  },
  {
    key: "inbox",
    sample: "Hello, your receipt for order 1182 is attached. Total paid: 40 dollars.",
    template: {
      kind: "evaluate",
      name: "Inbox sorting",
      description: "File incoming mail and spot the messages about money.",
      questions: [
        choice("folder", "What is this email about?", {
          meeting: "arranging or moving an appointment or call",
          invoice: "a bill, receipt or payment",
          "job application": "a candidate, CV or interview",
          promotion: "a sale, discount or special offer",
        }),
        noul("money", "Does this email mention money?"),
      ],
    },
  },
  {
    key: "comments",
    sample:
      "What a wonderful article, thank you! The second diagram finally made it all clear to me.",
    template: {
      kind: "evaluate",
      name: "Comment moderation",
      description: "Pick out the comments that a moderator should read first.",
      questions: [
        choice("kind", "What kind of comment is this?", {
          praise: "thanks or compliments",
          criticism: "disagrees or points out a mistake",
          insult: "abuse or name-calling",
          advertisement: "promotes a product or website",
        }),
        score("tone", "What is the sentiment of this comment?", [
          "negative",
          "neutral",
          "positive",
        ]),
      ],
    },
  },
  {
    key: "topics",
    sample: "My parcel arrived a week late, and you charged my card twice for it.",
    template: {
      kind: "evaluate",
      name: "Message topics",
      description: "Tag a message with every topic that it raises, or with none.",
      questions: [
        tags("topics", "Which topics does this message raise?", {
          billing: "charges, invoices and payments",
          delivery: "late, lost or damaged parcels",
          bug: "errors and crashes in the app or website",
          login: "signing in and passwords",
          cancellation: "ending a subscription or closing an account",
        }),
      ],
    },
  },
  {
    key: "language",
    sample:
      "Il treno per Napoli parte domani mattina alle otto, quindi dobbiamo svegliarci presto.",
    template: {
      kind: "evaluate",
      name: "Language",
      description: `Name a text's language from its spelling. ${language.credit}`,
      questions: [
        {
          ...choice(
            "language",
            language.question.instructions,
            Object.fromEntries(language.question.criteria.map((label) => [label, ""])),
          ),
          head: language.question.head,
        },
      ],
    },
  },
];
