// Model-labelled answers to the starters' questions, as the page words them.

type Answers = Record<string, string>;

export const SAMPLE_ANSWERS: Record<string, Answers> = {
  support: { team: "billing", refund: "yes", urgency: "immediately" },
  reviews: { sentiment: "positive", subject: "quality", recommends: "yes" },
  issues: { kind: "bug report", platform: "mobile", crash: "yes" },
  inbox: { folder: "invoice", money: "yes" },
  comments: { kind: "praise", tone: "positive" },
  topics: { topics: "billing, delivery" },
  language: { language: "Italian" },
};

/** A question is left out where the text does not settle it. */
export const FURTHER_TEXTS: Record<string, Record<string, Answers>> = {
  support: {
    "My parcel has not arrived yet. Could you tell me where it is in the next day or two?": {
      team: "shipping",
      refund: "no",
      urgency: "soon",
    },
    "The whole site is down and none of our customers can check out. We need help now!": {
      team: "technical",
      refund: "no",
      urgency: "immediately",
    },
    "No rush, but how do I change the picture on my profile?": {
      team: "account",
      refund: "no",
      urgency: "can wait",
    },
    "Whenever you have time, could you send me a copy of last year's invoice?": {
      team: "billing",
      refund: "no",
      urgency: "can wait",
    },
    "The courier lost my parcel, so I want my money back.": { team: "shipping", refund: "yes" },
  },
  reviews: {
    "The zip broke on the second day and the seams are coming apart. Do not buy this bag.": {
      sentiment: "negative",
      subject: "quality",
      recommends: "no",
    },
    "Great value: half the price of the big brands. I recommend it to everyone.": {
      sentiment: "positive",
      subject: "price",
      recommends: "yes",
    },
    "It took five weeks to arrive and the box was crushed. Never again.": {
      sentiment: "negative",
      subject: "delivery",
      recommends: "no",
    },
    "The support staff were friendly and solved my problem in minutes. Highly recommended.": {
      sentiment: "positive",
      subject: "customer service",
      recommends: "yes",
    },
    "It is an ordinary kettle, neither good nor bad. It boils water.": {
      sentiment: "neutral",
      subject: "quality",
    },
  },
  issues: {
    "Please add a dark mode to the Windows program.": {
      kind: "feature request",
      platform: "desktop",
      crash: "no",
    },
    "How do I export my notes from the website in Firefox?": {
      kind: "question",
      platform: "web",
      crash: "no",
    },
    "On my iPhone the Save button is hidden behind the keyboard.": {
      kind: "bug report",
      platform: "mobile",
      crash: "no",
    },
    "The Mac app crashes every time I open a PDF.": {
      kind: "bug report",
      platform: "desktop",
      crash: "yes",
    },
  },
  inbox: {
    "Could we move Tuesday's call to three o'clock?": { folder: "meeting", money: "no" },
    "I am applying for the designer position. My CV is attached.": {
      folder: "job application",
      money: "no",
    },
    "Summer sale! All shoes are just $20 until Sunday.": { folder: "promotion", money: "yes" },
    "Your bill for May is 85 euros, due on the 14th.": { folder: "invoice", money: "yes" },
  },
  comments: {
    "You are an idiot and everything you write is garbage.": { kind: "insult", tone: "negative" },
    "I disagree. The figures in your second table are wrong.": {
      kind: "criticism",
      tone: "negative",
    },
    "Buy cheap watches at bestwatches.example, 50% off today!": { kind: "advertisement" },
    "Thanks, this was really helpful.": { kind: "praise", tone: "positive" },
  },
  topics: {
    "I forgot my password and cannot sign in.": { topics: "login" },
    "The app keeps crashing, so please cancel my subscription.": { topics: "bug, cancellation" },
    "What are your opening hours?": { topics: "no tags" },
    "The amount on my invoice is wrong.": { topics: "billing" },
  },
  language: {
    "Ich habe meinen Schlüssel heute Morgen im Büro vergessen.": { language: "German" },
    "Nous allons au marché tous les samedis matin.": { language: "French" },
    "Завтра утром мы поедем на вокзал.": { language: "Russian" },
  },
};
